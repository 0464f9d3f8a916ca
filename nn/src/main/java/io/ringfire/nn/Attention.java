package io.ringfire.nn;

import io.ringfire.internal.graph.AttentionOp;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Multi-head attention over [length, features]. Its linear layers are "q_proj", "k_proj", "v_proj" and "out_proj". Each method
 * returns a changed copy.
 */
public final class Attention implements Block {
    private final int width;
    private final AttentionOp op;
    private final @Nullable Tensor mask;

    Attention(int width, AttentionOp op, @Nullable Tensor mask) {
        this.width = width;
        this.op = op;
        this.mask = mask;
    }

    /** Each token sees only itself and those before it. */
    public Attention causal() {
        return new Attention(width, new AttentionOp(op.heads(), true, op.dropout()), mask);
    }

    /** Of the attention weights. */
    public Attention dropout(double probability) {
        return new Attention(width, new AttentionOp(op.heads(), op.causal(), probability), mask);
    }

    /** Hides the tokens at which this vector is 0, so that padding changes no result. */
    public Attention mask(Tensor real) {
        return new Attention(width, op, real);
    }

    @Override
    public Tensor apply(String name, Tensor input) {
        Function<String, Tensor> project = part -> input.apply(Layers.under(name, part), Layers.linear(width));
        return attend(
                        Layers.under(name, "heads"),
                        project.apply("q_proj"),
                        project.apply("k_proj"),
                        project.apply("v_proj"))
                .apply(Layers.under(name, "out_proj"), Layers.linear(width));
    }

    /** The attention alone, with no weights: for projections of your own, or for keys from another sequence. */
    public Tensor attend(String name, Tensor queries, Tensor keys, Tensor values) {
        return mask == null
                ? new Tensor(name, op, queries, keys, values)
                : new Tensor(name, op, queries, keys, values, mask);
    }
}
