package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** Fixed numbers: one for each element, or one for all. */
public record ConstantOp(List<Double> values, Shape shape) implements PrimitiveOp {
    public ConstantOp {
        values = List.copyOf(values);
        require(
                shape.rank() >= 1
                        && shape.rank() <= Shape.MAX_RANK
                        && (values.size() == 1 || values.size() == shape.elements()),
                "%d numbers do not fill a constant of %s",
                values.size(),
                shape);
        require(
                values.stream().allMatch(value -> Float.isFinite(value.floatValue())),
                "a constant must be finite, also in fp32");
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == 0;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        return shape;
    }
}
