package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;
import java.util.stream.IntStream;

/** Reorders a row's axes: axis i of the output is axis {@code order[i]} of the input. */
public record PermuteOp(List<Integer> order) implements PrimitiveOp {
    public PermuteOp {
        order = List.copyOf(order);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape x = inputs.get(0);
        require(
                order.stream()
                        .sorted()
                        .toList()
                        .equals(IntStream.range(0, x.rank()).boxed().toList()),
                "the order %s must name each of a row's axes once, from 0",
                order);
        return new Shape(order.stream().map(x::size).toList());
    }
}
