package io.ringfire.internal.graph;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An input of the network. If it has no shape, it takes the shape of the data.
 *
 * @param ids whether it holds whole numbers that name things, which are neither standardised nor rounded to bf16
 */
public record InputOp(
        @MayBeAbsent @Nullable Shape shape,
        @MayBeAbsent(otherwise = "false") boolean ids) implements PrimitiveOp {
    public InputOp {
        BadInputException.require(
                shape == null || (shape.rank() >= 1 && shape.rank() <= 3), "an input has 1 to 3 axes, not %s", shape);
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == 0;
    }

    @Override
    public boolean isComplete() {
        return shape != null;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        return requireNonNull(shape);
    }
}
