package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** PyTorch's {@code LayerNorm} over the last axis; or {@code RMSNorm}, which neither centres nor has a bias. */
public record LayerNormOp(Kind kind, double epsilon) implements CompositeOp {
    /** Which of the two. */
    public enum Kind {
        LAYER,
        RMS
    }

    public LayerNormOp {
        requireEpsilon(epsilon);
    }

    static void requireEpsilon(double epsilon) {
        require(epsilon > 0 && Double.isFinite(epsilon), "a norm needs an epsilon above 0, not %s", epsilon);
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        Term wide = x.widened();
        Shape features = Shape.of(x.shape().size(x.shape().axis(-1)));
        Term centred = kind == Kind.RMS ? wide : wide.minus(wide.mean(-1));
        Term scaled = centred.times(
                        centred.times(centred).mean(-1).plus(epsilon).apply(Fn.RSQRT))
                .times(Term.of(new ParameterOp("weight", features, 1, 0)));
        return (kind == Kind.RMS ? scaled : scaled.plus(Term.of(new ParameterOp("bias", features, 0, 0)))).typedAs(x);
    }
}
