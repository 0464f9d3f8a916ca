package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * A column of fixed-width values.
 *
 * @param shape of one row's value, in PyTorch's order; empty for a scalar
 * @param rule how the values were made; like {@code parts}, it is no part of a fingerprint
 * @param parts the names of the columns that it was assembled from, if any
 * @param sparseSize if above 0, the column holds sparse vectors of that size, as [entries, 2]. Files leave out the zeros that fill
 *     up a row. Only staged rows have such a column
 */
public record Column(
        String name,
        Role role,
        ElementType type,
        List<Integer> shape,
        ImageRule rule,
        List<String> parts,
        int sparseSize)
        implements Serializable {
    /** What training does with a column. */
    public enum Role {
        FEATURE,
        LABEL,
        /** How much the row counts. */
        WEIGHT;

        /** The name that the manifest uses. */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Column {
        shape = List.copyOf(shape);
        parts = List.copyOf(parts);
        if (name.isEmpty() || name.equals(RowLayout.ID)) {
            throw new DataException("a column cannot be named '" + name + "'; give it another name");
        }
        long width = type.bytes();
        for (int size : shape) {
            width *= size;
            if (size < 1 || width > RowLayout.MAX_WIDTH) {
                throw new DataException(
                        "column '%s' has shape %s; use sizes of 1 or more that make at most %s bytes a row"
                                .formatted(name, shape, RowLayout.MAX_WIDTH));
            }
        }
    }

    public Column(String name, Role role, ElementType type, List<Integer> shape, ImageRule rule, List<String> parts) {
        this(name, role, type, shape, rule, parts, 0);
    }

    public Column(String name, Role role, ElementType type, List<Integer> shape, ImageRule rule) {
        this(name, role, type, shape, rule, List.of());
    }

    public static Column feature(String name, ElementType type, int... shape) {
        return new Column(name, Role.FEATURE, type, Arrays.stream(shape).boxed().toList(), ImageRule.AS_IS);
    }

    public static Column label(String name, ElementType type, int... shape) {
        return new Column(name, Role.LABEL, type, Arrays.stream(shape).boxed().toList(), ImageRule.AS_IS);
    }

    public static Column weight(String name) {
        return new Column(name, Role.WEIGHT, ElementType.FLOAT32, List.of(), ImageRule.AS_IS);
    }

    /** Values in one row. */
    public int elements() {
        int elements = 1;
        for (int size : shape) {
            elements *= size;
        }
        return elements;
    }

    /** Bytes in one row. */
    public int width() {
        return elements() * type.bytes();
    }

    /** The size of the first axis, along which statistics are kept apart; 1 for a scalar. */
    public int channels() {
        return shape.isEmpty() ? 1 : shape.get(0);
    }

    /** For example "feature image uint8 [3, 32, 32]". Fingerprints cover this text, so it is part of the format. */
    @Override
    public String toString() {
        return role + " " + name + " " + type + " " + shape;
    }
}
