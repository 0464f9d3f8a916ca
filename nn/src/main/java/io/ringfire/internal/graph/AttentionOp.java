package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/**
 * Scaled dot-product attention with several heads. Its inputs are queries, keys and values, each [length, features], and
 * optionally a mask, [length], which is 0 at keys that are padding. A query that may see no key gives zeros.
 *
 * @param causal whether a query sees only the keys up to its own position
 * @param dropout of the attention weights
 */
public record AttentionOp(int heads, boolean causal, double dropout) implements CompositeOp {
    /** The longest row for which dropout numbers the weights apart. */
    private static final int PITCH = 1 << 12;

    /** Stands for minus infinity, without making a NaN of a row that has nothing else. Every type holds it exactly. */
    public static final double HIDDEN = -0x1p100;

    public AttentionOp {
        require(heads >= 1, "attention needs 1 or more heads, not %d", heads);
        DropoutOp.requireValid(dropout);
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == 3 || inputs == 4;
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term queries = split(inputs.get(0));
        Term keys = split(inputs.get(1));
        Term scores = queries.times(1 / Math.sqrt(queries.shape().size(2)))
                .matmul(keys.permute(0, 2, 1))
                .widened();
        Term visible = causal ? scores.positions(2).less(scores.positions(1).plus(1)) : null;
        if (inputs.size() == 4) {
            Term mask = inputs.get(3);
            require(mask.shape().equals(Shape.of(keys.shape().size(1))), "the mask needs one number for each key");
            visible = visible == null ? mask : visible.where(mask);
        }
        Term shifted = SoftmaxOp.shifted(visible == null ? scores : visible.select(scores, Term.of(HIDDEN)), -1);
        Term powers = shifted.apply(Fn.EXP);
        Term share = Term.of(1).over(powers.sum(-1));
        Term weights = powers.times(visible == null ? share : share.where(visible.max(-1)));
        if (dropout > 0) {
            weights = Term.of(new DropoutOp(dropout, pitch(keys.shape().size(1))), weights);
        }
        return weights.matmul(split(inputs.get(2)))
                .permute(1, 0, 2)
                .reshape(queries.shape().size(1), -1);
    }

    /** How far apart dropout numbers the weights of neighbouring queries. */
    public static int pitch(int keys) {
        return Math.max(PITCH, keys);
    }

    /** To [heads, length, features of one head]. */
    private Term split(Term x) {
        require(
                x.shape().rank() == 2 && x.shape().size(1) % heads == 0,
                "it needs [length, features], with features that divide into %d heads",
                heads);
        return x.reshape(x.shape().size(0), heads, -1).permute(1, 0, 2);
    }
}
