package io.ringfire.internal.onnx;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.weights.Weights;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * One node, with what its export rule needs.
 *
 * @param inputs their names in the ONNX graph
 * @param stored the ONNX names of the parameters so far, so that a shared layer's are stored once
 */
record NodeContext(
        LayerScope scope, Graph graph, Weights weights, Node node, List<String> inputs, Map<String, String> stored) {
    String input() {
        return inputs.get(0);
    }

    Shape inputShape() {
        return graph.shape(node.inputs().get(0));
    }

    Shape outputShape() {
        return graph.shape(node.name());
    }

    /** An operator on the node's inputs. */
    String apply(String type, Map<String, ?> attributes) {
        return scope.apply(type, attributes, inputs);
    }

    /** An operator that takes the node's parameters after its inputs, in PyTorch's order and layouts. */
    String withParameters(String type, Map<String, ?> attributes) {
        List<String> arguments = new ArrayList<>(inputs);
        for (Parameter parameter : graph.parameters(node)) {
            if (parameter.kind() != Parameter.Kind.COUNTER) {
                arguments.add(store(parameter.name(), parameter.shape(), weights.get(parameter.name())::values));
            }
        }
        return scope.apply(type, attributes, arguments);
    }

    double[] values(String role) {
        return weights.get(node.layer() + "." + role).values();
    }

    /** A parameter in a layout of ONNX's own. */
    String parameter(String role, Shape shape, Supplier<double[]> values) {
        return store(node.layer() + "." + role, shape, values);
    }

    private String store(String name, Shape shape, Supplier<double[]> values) {
        return stored.computeIfAbsent(name, wanted -> scope.onnx().floats(wanted, shape, values));
    }
}
