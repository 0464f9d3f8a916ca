package io.ringfire.internal.train.data;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;
import java.util.Optional;

/** A data set, in the same fixed order for every rank. Reads fill a buffer from its position, little-endian, and may come from several threads at once. */
public interface RowSource {
    long rows();

    /** U8 or F32. */
    DataType type(String input);

    /**
     * The shape of an input's rows, if it is not the network's. Only images may differ, by being larger: their centre
     * is then taken, or in training a random box if the augmentation says so.
     */
    default Optional<Shape> storedShape(String input) {
        return Optional.empty();
    }

    /** Reads rows of one of the network's inputs, each in PyTorch's order. */
    void readInput(String input, long firstRow, int count, ByteBuffer target);

    /** Reads labels in the objective's type: a class index as I32, a row of numbers as F32, or a mask as U8. */
    void readLabels(long firstRow, int count, ByteBuffer target);

    /** Whether rows have weights. */
    default boolean isWeighted() {
        return false;
    }

    /** Reads each row's weight, as F32. */
    default void readWeights(long firstRow, int count, ByteBuffer target) {
        for (int i = 0; i < count; i++) {
            target.putFloat(1);
        }
    }

    /** The number by which the user knows a row. */
    long id(long row);
}
