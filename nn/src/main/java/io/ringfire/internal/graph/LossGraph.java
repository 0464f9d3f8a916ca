package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A loss as a graph without weights. Its outputs are the loss of each element of a row, and how much each counts. Its inputs
 * are the three named here, and any of the network's layers, outputs and inputs.
 */
public record LossGraph(Graph graph) implements Serializable {
    public static final String OUTPUT = "loss:output";
    public static final String LABEL = "loss:label";

    /** 0 at the positions whose label is ignored, and 1 elsewhere. */
    public static final String COUNTED = "loss:counted";

    public static final String VALUES = "values";
    public static final String WEIGHTS = "weights";

    /** One number for each row. */
    public record Sums(Term loss, Term weight) {}

    public LossGraph {
        require(
                graph.outputs().keySet().equals(Set.of(VALUES, WEIGHTS)),
                "a loss has the outputs \"%s\" and \"%s\", not %s",
                VALUES,
                WEIGHTS,
                graph.outputs().keySet());
    }

    /** What it reads of the network besides the first output. */
    public List<String> reads() {
        return graph.inputs().stream()
                .filter(input -> !List.of(OUTPUT, LABEL, COUNTED).contains(input))
                .toList();
    }

    public Sums apply(Term output, Term label, Term counted, Function<String, Term> others) {
        Map<String, Term> terms = new HashMap<>(Map.of(OUTPUT, output, LABEL, label, COUNTED, counted));
        reads().forEach(name -> terms.put(name, others.apply(name)));
        for (Node node : graph.nodes()) {
            if (!(node.op() instanceof InputOp)) {
                List<Term> inputs = node.inputs().stream().map(terms::get).toList();
                List<Shape> shapes = inputs.stream().map(Term::shape).toList();
                require(node.op().isComplete(), "the loss's layer '%s' has no size", node.name());
                Node.outputShape(node.name(), node.op(), node.inputs(), shapes);
                require(
                        node.op().parameters(node.layer(), shapes).isEmpty(),
                        "a loss cannot have weights, but its layer '%s' has; make it part of the network",
                        node.name());
                terms.put(node.name(), node.op().expand(inputs));
            }
        }
        UnaryOperator<String> node = name -> requireNonNull(graph.outputs().get(name));
        Term values = requireNonNull(terms.get(node.apply(VALUES)));
        Term weights = requireNonNull(terms.get(node.apply(WEIGHTS)));
        return new Sums(values.mean(), weights.detached().mean());
    }

    @JsonValue
    public ObjectNode toJson() {
        return GraphJson.write(graph);
    }
}
