package io.ringfire.internal.datasets.arrow;

/**
 * Upper limits on the sizes that a file may declare. Each size is checked against its limit and the file's length
 * before memory is allocated.
 */
public final class ArrowLimits {
    /** One message's metadata, a footer, all the text of a schema, or a Hugging Face JSON file. */
    public static final int MAX_METADATA_BYTES = 64 << 20;

    /** Fields in a schema, nested ones included. */
    public static final int MAX_FIELDS = 100_000;

    /** Levels of nested types. */
    public static final int MAX_DEPTH = 64;

    /** Rows in a record batch. */
    public static final int MAX_BATCH_ROWS = 1 << 28;

    /** The decompressed buffers of the columns read from one record batch; and, apart, all their dictionaries. */
    public static final int MAX_BATCH_BYTES = 2047 << 20;

    /** One row as Java values, counting {@link #VALUE_BYTES} for each, and the length of each string or binary. */
    public static final int MAX_ROW_BYTES = 256 << 20;

    public static final int VALUE_BYTES = 16;

    /** The digits of a decimal, as in Spark. */
    public static final int MAX_DECIMAL_DIGITS = 38;

    private ArrowLimits() {}
}
