package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** PyTorch's {@code Embedding}: a learned vector for each id. Fresh ones are normal. */
public record EmbeddingOp(int ids, int width, double deviation) implements CompositeOp {
    public EmbeddingOp {
        require(
                ids >= 1 && width >= 1,
                "an embedding needs 1 or more ids and a width of 1 or more, not %d and %d",
                ids,
                width);
    }

    @Override
    public Term expand(List<Term> inputs) {
        return Term.of(
                new TakeOp(), Term.of(new ParameterOp("weight", Shape.of(ids, width), 0, deviation)), inputs.get(0));
    }
}
