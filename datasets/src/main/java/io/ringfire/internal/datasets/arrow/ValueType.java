package io.ringfire.internal.datasets.arrow;

import java.io.Serializable;
import java.util.List;

/**
 * The type of a column, whatever its encoding: dictionaries, large types and views have the type of their values, and
 * an extension that of its storage. Any value may be null. Each member names the Java class of its values.
 */
public sealed interface ValueType extends Serializable {
    /** An unsigned integer comes as the next wider signed one. */
    enum Scalar implements ValueType {
        /** Always null. */
        NULL,
        /** {@link Boolean}. */
        BOOLEAN,
        /** {@link Byte}. */
        INT8,
        /** {@link Short}. */
        INT16,
        /** {@link Integer}. */
        INT32,
        /** {@link Long}. */
        INT64,
        /** {@link Short}. */
        UINT8,
        /** {@link Integer}. */
        UINT16,
        /** {@link Long}. */
        UINT32,
        /** {@link java.math.BigDecimal}, of up to 20 digits. */
        UINT64,
        /** {@link Float}. */
        FLOAT16,
        /** {@link Float}. */
        FLOAT32,
        /** {@link Double}. */
        FLOAT64,
        /** {@link String}. */
        STRING,
        /** {@code byte[]}. */
        BINARY,
        /** {@link java.time.LocalDate}. */
        DATE,
        /** {@link java.time.Instant}: a timestamp with a time zone. */
        TIMESTAMP,
        /** {@link java.time.LocalDateTime}: a timestamp with none. */
        LOCAL_TIMESTAMP
    }

    /** {@code byte[]} of one length. */
    record FixedBinary(int size) implements ValueType {}

    /** {@link java.math.BigDecimal}. Old writers stored values with more digits than the precision; they come as they are. */
    record Decimal(int precision, int scale) implements ValueType {}

    /** A {@link List}. */
    record ListOf(ValueType element) implements ValueType {}

    /**
     * A flat {@link List} of one length.
     *
     * @param shape row-major, if the column is an {@code arrow.fixed_shape_tensor}; else empty
     * @param axes the names of the shape's axes, if the writer gave any
     */
    record FixedList(ValueType element, int size, List<Integer> shape, List<String> axes) implements ValueType {}

    /** A {@link List} of the fields' values, in order. */
    record Struct(List<Field> fields) implements ValueType {}

    /** A {@link List} of {@link java.util.Map.Entry}, in the file's order. No key is null. */
    record MapOf(ValueType key, ValueType value) implements ValueType {}

    /** A column, or a member of a struct. Names need not be distinct. */
    record Field(String name, ValueType type) implements Serializable {}
}
