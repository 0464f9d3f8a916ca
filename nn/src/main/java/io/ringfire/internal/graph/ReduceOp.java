package io.ringfire.internal.graph;

import java.util.List;
import java.util.stream.IntStream;

/** Reduces some of a row's axes, or all if none is named. They stay, with size 1. */
public record ReduceOp(Kind kind, List<Integer> axes) implements PrimitiveOp {
    /** Equal maxima share the gradient, as in PyTorch's {@code amax}. A mean expands to a sum. */
    public enum Kind {
        SUM,
        MEAN,
        MAX
    }

    public ReduceOp {
        axes = List.copyOf(axes);
    }

    /** The indices of the axes that it reduces in that input. */
    public List<Integer> axesOf(Shape input) {
        return (axes.isEmpty()
                        ? IntStream.range(0, input.rank()).boxed()
                        : axes.stream().map(input::axis))
                .distinct()
                .sorted()
                .toList();
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape shape = inputs.get(0);
        for (int axis : axesOf(shape)) {
            shape = shape.with(axis, 1);
        }
        return shape;
    }

    @Override
    public Term expand(List<Term> inputs) {
        if (kind != Kind.MEAN) {
            return new Term(this, inputs);
        }
        Term sum = new Term(new ReduceOp(Kind.SUM, axes), inputs);
        return sum.times((double) sum.shape().elements() / inputs.get(0).shape().elements());
    }
}
