package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;
import java.util.stream.IntStream;

/** Pools each whole channel of an image or a sequence. The other axes stay, with size 1. */
public record GlobalPoolOp(PoolOp.Kind kind) implements CompositeOp {
    /** A pool sums a window in one sequence, so the mean of a larger area is a reduction. */
    private static final int MAX_SUMMED_POSITIONS = 64;

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        Shape shape = x.shape();
        require(shape.rank() == 2 || shape.rank() == 3, "it needs [channels, height, width] or [channels, length]");
        if (kind == PoolOp.Kind.AVERAGE && shape.height() * shape.width() > MAX_SUMMED_POSITIONS) {
            return x.mean(IntStream.range(1, shape.rank()).toArray()).typedAs(x);
        }
        PoolOp pool = new PoolOp(
                kind, new Window(shape.height(), shape.height(), 0), new Window(shape.width(), shape.width(), 0));
        return shape.rank() == 3 ? Term.of(pool, x) : Convolution1dOp.alongSequence(pool, x);
    }
}
