package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** PyTorch's {@code MaxPool2d} or {@code AvgPool2d}. An average counts padding as zeros. */
public record PoolOp(Kind kind, Window height, Window width) implements KernelOp {
    /** How a window becomes one number. */
    public enum Kind {
        MAX,
        AVERAGE
    }

    public PoolOp {
        requireValid(height);
        requireValid(width);
    }

    static void requireValid(Window window) {
        require(
                window.padding() <= window.size() / 2,
                "a pool's padding, %d, must be at most half its size, %d",
                window.padding(),
                window.size());
        require(window.dilation() == 1, "a pool cannot be dilated");
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape x = Op.image(inputs);
        return Shape.of(x.channels(), height.positions(x.height()), width.positions(x.width()));
    }
}
