package io.ringfire.internal.graph;

import java.util.List;

/** The vector 0, 1, 2 and so on. */
public record IotaOp(int size) implements PrimitiveOp {
    @Override
    public boolean takes(int inputs) {
        return inputs == 0;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        return Shape.of(size);
    }
}
