package io.ringfire.internal.graph;

import java.util.List;

/** Each element's position on one axis of its input, with size 1 on the other axes. */
public record PositionsOp(int axis) implements CompositeOp {
    @Override
    public Term expand(List<Term> inputs) {
        return inputs.get(0).positions(axis);
    }
}
