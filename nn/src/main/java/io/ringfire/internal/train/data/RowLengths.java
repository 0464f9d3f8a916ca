package io.ringfire.internal.train.data;

import java.nio.ByteBuffer;

/** Measures rows of ids, which are filled up with zeros. */
public final class RowLengths {
    private RowLengths() {}

    /** How many entries of {@code entryBytes} come before the zeros at the end of a range of a buffer. */
    public static int of(ByteBuffer rows, int start, int bytes, int entryBytes) {
        int used = bytes;
        while (used > 0 && rows.get(start + used - 1) == 0) {
            used--;
        }
        return (used + entryBytes - 1) / entryBytes;
    }
}
