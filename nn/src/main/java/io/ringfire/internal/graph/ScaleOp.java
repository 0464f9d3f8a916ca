package io.ringfire.internal.graph;

import io.ringfire.internal.common.BadInputException;
import java.util.List;

/** Multiplies by a constant. */
public record ScaleOp(double factor) implements CompositeOp {
    public ScaleOp {
        BadInputException.require(Double.isFinite(factor), "a scale must be finite, not %s", factor);
    }

    @Override
    public Term expand(List<Term> inputs) {
        return inputs.get(0).times(factor);
    }
}
