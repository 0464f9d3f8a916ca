package io.ringfire.internal.graph;

import java.util.List;

/** PyTorch's {@code MaxPool1d} or {@code AvgPool1d}. */
public record Pool1dOp(PoolOp.Kind kind, Window window) implements CompositeOp {
    public Pool1dOp {
        PoolOp.requireValid(window);
    }

    @Override
    public Term expand(List<Term> inputs) {
        return Convolution1dOp.alongSequence(new PoolOp(kind, Window.POINT, window), inputs.get(0));
    }
}
