package io.ringfire.internal.graph;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;

/** The softmax along an axis, or its logarithm. */
public record SoftmaxOp(
        int axis, @MayBeAbsent(otherwise = "false") boolean log) implements CompositeOp {
    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        Term shifted = shifted(x.widened(), axis);
        Term powers = shifted.apply(Fn.EXP);
        Term total = powers.sum(axis);
        return (log
                        ? shifted.minus(total.apply(Fn.LOG))
                        : powers.times(Term.of(1).over(total)))
                .typedAs(x);
    }

    /** Less the largest along the axis, which changes no softmax and keeps the exponential finite. */
    static Term shifted(Term x, int axis) {
        return x.minus(x.detached().max(axis));
    }
}
