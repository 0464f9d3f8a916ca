package io.ringfire.internal.graph;

import java.util.List;

/** Passes its input on, and no gradient back. */
public record StopGradientOp() implements PrimitiveOp {
    @Override
    public boolean isDifferentiable(int input) {
        return false;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        return inputs.get(0);
    }
}
