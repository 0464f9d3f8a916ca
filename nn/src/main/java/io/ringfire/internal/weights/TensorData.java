package io.ringfire.internal.weights;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Shape;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** A tensor's numbers, in PyTorch's order. Immutable; equal only with the same bits. */
public final class TensorData implements Serializable {
    private final DataType type;
    private final Shape shape;
    private final byte[] bytes;

    /** Takes the array over. */
    TensorData(DataType type, Shape shape, byte[] bytes) {
        this.type = type;
        this.shape = shape;
        this.bytes = bytes;
    }

    public static TensorData of(DataType type, Shape shape, IntToDoubleFunction value) {
        TensorData tensor = new TensorData(type, shape, new byte[shape.elements() * type.bytes()]);
        ByteBuffer target = ByteBuffer.wrap(tensor.bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = 0; at < tensor.bytes.length; at += type.bytes()) {
            type.put(target, at, value.applyAsDouble(at / type.bytes()));
        }
        return tensor;
    }

    public DataType type() {
        return type;
    }

    public Shape shape() {
        return shape;
    }

    public double[] values() {
        return type.decode(ByteBuffer.wrap(bytes));
    }

    int byteCount() {
        return bytes.length;
    }

    void writeTo(OutputStream out) throws IOException {
        out.write(bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TensorData tensor
                && type == tensor.type
                && shape.equals(tensor.shape)
                && Arrays.equals(bytes, tensor.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return type + " " + shape + " #" + Integer.toHexString(hashCode());
    }
}
