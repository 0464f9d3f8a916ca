package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** Multiplies negative values by a slope. */
public record LeakyReluOp(double slope) implements CompositeOp {
    public LeakyReluOp {
        require(Double.isFinite(slope), "a leaky ReLU's slope must be finite, not %s", slope);
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        return x.times(Term.of(0).less(x).select(Term.of(1), Term.of(slope)));
    }
}
