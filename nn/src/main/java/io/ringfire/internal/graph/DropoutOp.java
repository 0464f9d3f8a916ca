package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * In training, zeroes each element with a probability, and scales the others to keep the mean.
 *
 * @param pitch if given, elements are numbered as if each axis but the first had this size, so that a longer row drops the same ones
 */
public record DropoutOp(
        double probability, @MayBeAbsent @Nullable Integer pitch) implements PrimitiveOp {
    public DropoutOp {
        requireValid(probability);
    }

    static void requireValid(double probability) {
        require(
                probability >= 0 && probability < 1,
                "dropout's probability must be at least 0 and below 1, not %s",
                probability);
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0).forEachRow();
        return x.shape().rank() <= 3
                ? new Term(this, List.of(x))
                : Term.of(this, x.reshape(-1)).reshape(x.shape().toArray());
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        return inputs.get(0);
    }
}
