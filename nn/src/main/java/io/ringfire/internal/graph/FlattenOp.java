package io.ringfire.internal.graph;

import java.util.List;

/** Makes a vector of a row, in channel, row, column order. */
public record FlattenOp() implements CompositeOp {
    @Override
    public Term expand(List<Term> inputs) {
        return inputs.get(0).reshape(-1);
    }
}
