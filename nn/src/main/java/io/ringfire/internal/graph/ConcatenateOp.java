package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** Joins tensors along one axis. */
public record ConcatenateOp(int axis) implements PrimitiveOp {
    @Override
    public boolean takes(int inputs) {
        return inputs >= 1;
    }

    @Override
    public Term expand(List<Term> inputs) {
        return new Term(
                this,
                inputs.stream().anyMatch(Term::isBatched)
                        ? inputs.stream().map(Term::forEachRow).toList()
                        : inputs);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        long size = 0;
        for (Shape input : inputs) {
            input.requireAxis(axis);
            require(input.with(axis, 1).equals(inputs.get(0).with(axis, 1)), "they may differ only on axis %d", axis);
            size += input.size(axis);
        }
        return inputs.get(0).with(axis, (int) Math.min(size, Integer.MAX_VALUE));
    }
}
