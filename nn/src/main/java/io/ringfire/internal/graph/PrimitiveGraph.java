package io.ringfire.internal.graph;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A network with each layer expanded to primitives. */
public final class PrimitiveGraph {
    /** A layer's own terms, in running order. */
    public record Layer(Node node, List<Term> terms) {
        public Term result() {
            return terms.get(terms.size() - 1);
        }

        /** Whether one of its terms has a weight that follows its gradient. */
        public boolean learns(Term term) {
            return !node.frozen()
                    && term.parameters(node.layer()).stream()
                            .anyMatch(parameter -> parameter.kind() == Parameter.Kind.WEIGHT);
        }
    }

    private final Map<String, Layer> layers = new HashMap<>();

    public PrimitiveGraph(Graph graph) {
        Set<Term> all = new HashSet<>();
        for (Node node : graph.nodes()) {
            Term result =
                    node.op().expand(node.inputs().stream().map(this::result).toList());
            if (graph.outputs().containsValue(node.name())) {
                result = result.forEachRow();
            }
            List<Term> terms = Term.upTo(List.of(result), all::contains);
            all.addAll(terms);
            layers.put(node.name(), new Layer(node, terms));
        }
    }

    public Layer layer(String node) {
        return requireNonNull(layers.get(node));
    }

    public Term result(String node) {
        return layer(node).result();
    }
}
