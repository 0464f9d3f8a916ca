package io.ringfire.internal.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Builds a message in Protocol Buffers' wire format. Large fields are produced only while they are written, so the
 * whole message is never in memory.
 */
public final class Protobuf {
    private static final int VARINT = 0;
    private static final int FIXED64 = 1;
    private static final int DELIMITED = 2;
    private static final int FIXED32 = 5;

    private final List<Supplier<byte[]>> parts = new ArrayList<>();
    private long size;

    /** An int32, an int64, a bool or an enum. */
    public Protobuf integer(int field, long value) {
        return key(field, VARINT).varint(value);
    }

    public Protobuf float32(int field, double value) {
        return key(field, FIXED32).raw(DataType.F32.encode(value).array());
    }

    public Protobuf float64(int field, double value) {
        return key(field, FIXED64).raw(DataType.F64.encode(value).array());
    }

    public Protobuf string(int field, String value) {
        byte[] bytes = value.getBytes(UTF_8);
        return bytes(field, bytes.length, () -> bytes);
    }

    public Protobuf bytes(int field, long length, Supplier<byte[]> contents) {
        key(field, DELIMITED).varint(length);
        parts.add(contents);
        size += length;
        return this;
    }

    /** Nests that message as it is now. */
    public Protobuf message(int field, Protobuf value) {
        key(field, DELIMITED).varint(value.size);
        parts.addAll(value.parts);
        size += value.size;
        return this;
    }

    public long size() {
        return size;
    }

    public void writeTo(OutputStream out) throws IOException {
        for (Supplier<byte[]> part : parts) {
            out.write(part.get());
        }
    }

    public byte[] toBytes() {
        ByteArrayOutputStream out = new ByteArrayOutputStream(Math.toIntExact(size));
        parts.forEach(part -> out.writeBytes(part.get()));
        return out.toByteArray();
    }

    private Protobuf key(int field, int wireType) {
        return varint((long) field << 3 | wireType);
    }

    private Protobuf varint(long value) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        long rest = value;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            out.write((int) rest | 0x80);
        }
        out.write((int) rest);
        return raw(out.toByteArray());
    }

    private Protobuf raw(byte[] bytes) {
        parts.add(() -> bytes);
        size += bytes.length;
        return this;
    }
}
