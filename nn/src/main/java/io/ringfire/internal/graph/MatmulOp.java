package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** The matrix product over the last two axes. The others broadcast. A vector on the left is a matrix of one row. */
public record MatmulOp() implements PrimitiveOp {
    @Override
    public boolean takes(int inputs) {
        return inputs == 2;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape a = inputs.get(0);
        Shape b = inputs.get(1);
        require(b.rank() >= 2, "the right side needs two axes or more");
        require(
                a.size(a.rank() - 1) == b.size(b.rank() - 2),
                "the left side's last axis must have the size of the right side's last but one");
        Shape both = a.with(a.rank() - 1, 1).broadcast(b.with(b.rank() - 2, 1));
        return a.rank() == 1 && b.rank() == 2 ? Shape.of(both.size(1)) : both;
    }

    @Override
    public Term expand(List<Term> inputs) {
        Shape shape = outputShape(inputs.stream().map(Term::shape).toList());
        Term product = new Term(
                this,
                inputs.stream()
                        .map(input -> input.withRank(Math.max(2, shape.rank())))
                        .toList());
        return shape.rank() == 1 ? product.reshape(-1) : product;
    }
}
