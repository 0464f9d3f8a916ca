package io.ringfire.internal.graph;

import java.util.List;

/** A function of each element alone. */
public record ActivationOp(Kind kind) implements CompositeOp {
    /** GELU is the exact form, with the error function. */
    public enum Kind {
        RELU,
        RELU6,
        GELU,
        SIGMOID,
        TANH
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        return switch (kind) {
            case RELU -> x.atLeast(0);
            case RELU6 -> x.atLeast(0).atMost(6);
            case GELU -> x.apply(Fn.GELU);
            case SIGMOID -> x.apply(Fn.SIGMOID);
            case TANH -> x.apply(Fn.TANH);
        };
    }
}
