package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;
import java.util.stream.Stream;

/** The rows of a table, [rows, width], that its second input names. An id that is not one of its rows gives NaN. */
public record TakeOp() implements PrimitiveOp {
    /** Ids are numbers like any other, and fp32 counts exactly up to here. */
    private static final int MAX_ROWS = 1 << 24;

    @Override
    public boolean takes(int inputs) {
        return inputs == 2;
    }

    @Override
    public boolean isDifferentiable(int input) {
        return input == 0;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape table = inputs.get(0);
        require(
                table.rank() == 2 && table.size(0) <= MAX_ROWS,
                "the table must be [rows, width], with at most %d rows",
                MAX_ROWS);
        require(inputs.get(1).rank() < Shape.MAX_RANK, "the ids may have at most %d axes", Shape.MAX_RANK - 1);
        return new Shape(Stream.concat(inputs.get(1).sizes().stream(), Stream.of(table.size(1)))
                .toList());
    }

    /** A table that differs from row to row is short, so a product with one-hot rows serves. */
    @Override
    public Term expand(List<Term> inputs) {
        Term table = inputs.get(0);
        Term taken = new Term(this, inputs);
        if (!table.isBatched()) {
            return taken;
        }
        Term oneHot =
                inputs.get(1).reshape(-1, 1).equalTo(Term.iota(table.shape().size(0)));
        return oneHot.over(oneHot.sum(1)).matmul(table).reshape(taken.shape().toArray());
    }
}
