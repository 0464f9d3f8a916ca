package io.ringfire.internal.datasets;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A row's id and content, ordered by {@link RowHash#compare}. The content array is shared, not copied. It is not a
 * record, because Kryo in Spark 3.5 cannot serialise records.
 */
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
