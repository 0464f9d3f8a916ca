package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A row's id and content, ordered by {@link RowHash#compare}. The content array is shared, not copied. */
public final class PackedRow implements Comparable<PackedRow>, Serializable {
    private final long id;
    private final byte[] content;
    private final long hash;

    public PackedRow(long id, byte[] content) {
        this.id = id;
        this.content = content;
        this.hash = RowHash.of(content);
    }

    public long id() {
        return id;
    }

    public byte[] content() {
        return content;
    }

    public long hash() {
        return hash;
    }

    /** The hash, the content and the id. Rows of one width have the order of these bytes, taken as unsigned. */
    public byte[] sortKey() {
        return ByteBuffer.allocate(2 * Long.BYTES + content.length)
                .putLong(hash ^ Long.MIN_VALUE)
                .put(content)
                .putLong(id ^ Long.MIN_VALUE)
                .array();
    }

    public static long hashOf(byte[] sortKey) {
        return ByteBuffer.wrap(sortKey).getLong() ^ Long.MIN_VALUE;
    }

    public static byte[] contentOf(byte[] sortKey) {
        return Arrays.copyOfRange(sortKey, Long.BYTES, sortKey.length - Long.BYTES);
    }

    public static long idOf(byte[] sortKey) {
        return ByteBuffer.wrap(sortKey).getLong(sortKey.length - Long.BYTES) ^ Long.MIN_VALUE;
    }

    @Override
    public int compareTo(PackedRow other) {
        return RowHash.compare(hash, content, id, other.hash, other.content, other.id);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PackedRow row && compareTo(row) == 0;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(31 * hash + id);
    }

    @Override
    public String toString() {
        return "row " + id + " with hash " + hash;
    }
}
