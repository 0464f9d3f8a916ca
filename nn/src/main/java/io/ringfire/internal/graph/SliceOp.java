package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A range of one axis, as Python's {@code start:end}: negative positions count from the end. It is never clipped. */
public record SliceOp(
        int axis, int start, @MayBeAbsent @Nullable Integer end) implements PrimitiveOp {
    /** The first position that it takes from that input. */
    public int first(Shape input) {
        return position(start, input);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape x = inputs.get(0);
        x.requireAxis(axis);
        int first = first(x);
        int last = end == null ? x.size(axis) : position(end, x);
        require(
                first >= 0 && first < last && last <= x.size(axis),
                "the range %d:%s is empty or leaves axis %d",
                start,
                end == null ? "" : end,
                axis);
        return x.with(axis, last - first);
    }

    private int position(int index, Shape input) {
        return index < 0 ? input.size(axis) + index : index;
    }
}
