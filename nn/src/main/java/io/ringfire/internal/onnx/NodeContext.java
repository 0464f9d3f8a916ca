package io.ringfire.internal.onnx;

import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Term;
import io.ringfire.internal.weights.Weights;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * One primitive, with what its export rule needs.
 *
 * @param layer the prefix of its parameters' names
 * @param inputs their names in the ONNX graph
 * @param stored the ONNX names of the parameters so far, so that a shared layer's are stored once
 */
record NodeContext(
        LayerScope scope, Weights weights, String layer, Term term, List<String> inputs, Map<String, String> stored) {
    String input() {
        return inputs.get(0);
    }

    Shape inputShape() {
        return term.inputs().get(0).shape();
    }

    Shape outputShape() {
        return term.shape();
    }

    /** An operator on the term's inputs. */
    String apply(String type, Map<String, ?> attributes) {
        return scope.apply(type, attributes, inputs);
    }

    /** The term's parameters, in PyTorch's order and layouts. */
    List<String> parameters() {
        return term.parameters(layer).stream()
                .filter(parameter -> parameter.kind() != Parameter.Kind.COUNTER)
                .map(parameter -> store(parameter.name(), parameter.shape(), weights.get(parameter.name())::values))
                .toList();
    }

    /** An operator that takes the term's parameters after its inputs. */
    String withParameters(String type, Map<String, ?> attributes) {
        return scope.apply(
                type,
                attributes,
                Stream.concat(inputs.stream(), parameters().stream()).toList());
    }

    double[] values(String role) {
        return weights.get(layer + "." + role).values();
    }

    /** A parameter in a layout of ONNX's own. */
    String parameter(String role, Shape shape, Supplier<double[]> values) {
        return store(layer + "." + role, shape, values);
    }

    private String store(String name, Shape shape, Supplier<double[]> values) {
        return stored.computeIfAbsent(name, wanted -> scope.onnx().floats(wanted, shape, values));
    }
}
