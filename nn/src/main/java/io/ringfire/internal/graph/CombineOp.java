package io.ringfire.internal.graph;

import io.ringfire.internal.common.BadInputException;
import java.util.List;

/** Joins two tensors element by element. An axis of size 1 is repeated to match the other tensor. */
public record CombineOp(Kind kind) implements CompositeOp {
    /** The operator. */
    public enum Kind {
        ADD,
        SUBTRACT,
        MULTIPLY
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == 2;
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term a = inputs.get(0);
        Term b = inputs.get(1);
        BadInputException.require(a.shape().rank() == b.shape().rank(), "both need the same number of axes");
        return switch (kind) {
            case ADD -> a.plus(b);
            case SUBTRACT -> a.minus(b);
            case MULTIPLY -> a.times(b);
        };
    }
}
