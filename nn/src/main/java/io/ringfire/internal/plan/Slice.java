package io.ringfire.internal.plan;

import io.ringfire.internal.common.DataType;
import java.util.List;

/** A contiguous range of a buffer, holding numbers of one type. */
public record Slice(Buffer buffer, long byteOffset, DataType type, long elements) {
    public Slice {
        if (byteOffset < 0
                || elements < 0
                || byteOffset % type.bytes() != 0
                || byteOffset + elements * type.bytes() > buffer.bytes()) {
            throw new IllegalArgumentException(
                    elements + " " + type + " at byte " + byteOffset + " do not fit " + buffer);
        }
    }

    /** All of a new buffer. */
    public static Slice of(String name, Buffer.Lifetime lifetime, DataType type, long elements) {
        return new Slice(new Buffer(name, elements * type.bytes(), lifetime), 0, type, elements);
    }

    /** Numbers that are part of a plan. */
    public static Slice constant(List<Double> values) {
        Buffer buffer = new Buffer(
                "constant " + values.hashCode(), (long) Double.BYTES * values.size(), Buffer.Lifetime.LASTING, values);
        return new Slice(buffer, 0, DataType.F64, values.size());
    }

    /** All from that element on. */
    public Slice from(long first) {
        return part(first, elements - first);
    }

    public long bytes() {
        return elements * type.bytes();
    }

    public Slice part(long first, long count) {
        if (first < 0 || first + count > elements) {
            throw new IllegalArgumentException(count + " elements from " + first + " do not fit " + this);
        }
        return new Slice(buffer, byteOffset + first * type.bytes(), type, count);
    }

    public boolean overlaps(Slice other) {
        return buffer.equals(other.buffer)
                && byteOffset < other.byteOffset + other.bytes()
                && other.byteOffset < byteOffset + bytes();
    }
}
