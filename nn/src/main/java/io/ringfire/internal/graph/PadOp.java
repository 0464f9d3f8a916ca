package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** Adds zeros before and after one axis. */
public record PadOp(int axis, int before, int after) implements PrimitiveOp {
    public PadOp {
        require(before >= 0 && after >= 0, "padding must be 0 or more, not %d and %d", before, after);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape x = inputs.get(0);
        return x.with(x.axis(axis), (int) Math.min(Integer.MAX_VALUE, (long) before + x.size(x.axis(axis)) + after));
    }
}
