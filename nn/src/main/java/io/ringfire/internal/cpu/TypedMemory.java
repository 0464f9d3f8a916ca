package io.ringfire.internal.cpu;

import io.ringfire.internal.backend.Location;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Slice;
import java.nio.ByteBuffer;

/** A slice's elements in native memory. Reads and writes convert from and to the slice's number type. */
record TypedMemory(NativeMemory memory, long offset, DataType type, long elements) {
    TypedMemory {
        memory.requireRange(offset, elements * type.bytes());
    }

    static TypedMemory of(Slice slice, Location location) {
        return new TypedMemory((NativeMemory) location.memory(), location.offset(), slice.type(), slice.elements());
    }

    long address(long index) {
        return memory.address() + offset + index * type.bytes();
    }

    ByteBuffer bytes() {
        return memory.range(offset, elements * type.bytes());
    }

    double get(long index) {
        long at = position(index, 1);
        return type.get(memory.window(at), NativeMemory.inWindow(at));
    }

    void put(long index, double value) {
        long at = position(index, 1);
        type.put(memory.window(at), NativeMemory.inWindow(at), value);
    }

    void read(long index, float[] target, int first, int count) {
        long at = position(index, count);
        int start = NativeMemory.inWindow(at);
        if (type == DataType.F32 && count == 1) {
            target[first] = memory.floatWindow(at).get(start / Float.BYTES);
        } else if (type == DataType.F32) {
            memory.floatWindow(at).get(start / Float.BYTES, target, first, count);
        } else if (type == DataType.U8) {
            widen(memory.window(at), start, target, first, count);
        } else {
            for (int i = 0; i < count; i++) {
                target[first + i] = (float) get(index + i);
            }
        }
    }

    void write(long index, float[] source, int first, int count) {
        long at = position(index, count);
        int start = NativeMemory.inWindow(at);
        if (type == DataType.F32 && count == 1) {
            memory.floatWindow(at).put(start / Float.BYTES, source[first]);
        } else if (type == DataType.F32) {
            memory.floatWindow(at).put(start / Float.BYTES, source, first, count);
        } else if (type == DataType.U8) {
            narrow(source, first, memory.window(at), start, count);
        } else {
            for (int i = 0; i < count; i++) {
                put(index + i, source[first + i]);
            }
        }
    }

    /** For a slice of bytes. */
    void write(long index, byte[] source, int count) {
        long at = position(index, count);
        memory.window(at).put(NativeMemory.inWindow(at), source, 0, count);
    }

    private static void widen(ByteBuffer source, int start, float[] target, int first, int count) {
        for (int i = 0; i < count; i++) {
            target[first + i] = source.get(start + i) & 0xff;
        }
    }

    private static void narrow(float[] source, int first, ByteBuffer target, int start, int count) {
        for (int i = 0; i < count; i++) {
            target.put(start + i, (byte) (int) source[first + i]);
        }
    }

    private long position(long index, int count) {
        if (index < 0 || index + count > elements) {
            throw new IndexOutOfBoundsException(
                    count + " elements from " + index + " do not fit a slice of " + elements);
        }
        return offset + index * type.bytes();
    }
}
