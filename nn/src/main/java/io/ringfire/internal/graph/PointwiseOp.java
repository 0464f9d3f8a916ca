package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** A function of each element of its inputs, which broadcast as in NumPy. */
public record PointwiseOp(Fn kind) implements PrimitiveOp {
    public PointwiseOp {
        require(kind != Fn.GELU_SLOPE, "a network cannot use %s, which has no gradient", kind);
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == kind.arity();
    }

    @Override
    public boolean isDifferentiable(int input) {
        return kind.isDifferentiable(input);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        return inputs.stream().reduce(Shape::broadcast).orElseThrow();
    }

    @Override
    public Term expand(List<Term> inputs) {
        int rank = inputs.stream().mapToInt(input -> input.shape().rank()).max().orElseThrow();
        return new Term(this, inputs.stream().map(input -> input.withRank(rank)).toList());
    }
}
