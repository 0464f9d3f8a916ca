package io.ringfire.internal.graph;

import java.util.List;

/** Divides the channels at each position by their length, or by {@link #EPSILON} if that is larger. */
public record L2NormalizeOp() implements CompositeOp {
    private static final double EPSILON = 1e-12;

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        return x.times(x.times(x).sum(0).atLeast(EPSILON * EPSILON).apply(Fn.RSQRT));
    }
}
