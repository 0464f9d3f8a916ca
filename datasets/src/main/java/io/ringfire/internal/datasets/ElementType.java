package io.ringfire.internal.datasets;

import java.util.Locale;

/** The type of a column's values, which are stored little-endian. */
public enum ElementType {
    UINT8(1),
    FLOAT32(4),
    INT32(4);

    private final int bytes;

    ElementType(int bytes) {
        this.bytes = bytes;
    }

    public int bytes() {
        return bytes;
    }

    /** The name that the manifest uses. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
