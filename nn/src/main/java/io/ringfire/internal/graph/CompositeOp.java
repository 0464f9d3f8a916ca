package io.ringfire.internal.graph;

import java.util.List;

/** An op that is written in terms of others. Its shape, its parameters and its gradient follow from {@link #expand}. */
public non-sealed interface CompositeOp extends Op {
    @Override
    default Shape outputShape(List<Shape> inputs) {
        return onPlaceholders(inputs).shape();
    }

    @Override
    default List<Parameter> parameters(String layer, List<Shape> inputs) {
        return Term.upTo(List.of(onPlaceholders(inputs)), term -> false).stream()
                .flatMap(term -> term.parameters(layer).stream())
                .toList();
    }

    private Term onPlaceholders(List<Shape> inputs) {
        return expand(inputs.stream().map(Term::placeholder).toList());
    }
}
