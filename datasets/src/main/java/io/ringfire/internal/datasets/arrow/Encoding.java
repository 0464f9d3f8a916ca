package io.ringfire.internal.datasets.arrow;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a field is laid out in a record batch.
 *
 * @param column the field's name, after those of its parents
 * @param width the bytes of a value, an offset or a dictionary index; or the length of a fixed-size list
 * @param parameter a time's ticks in a second, or a dictionary's id
 * @param children of a dictionary: its indices, then its values
 * @param unsupported the name of this field's own type, if its values cannot be read
 */
record Encoding(
        String column,
        ValueType type,
        Kind kind,
        int width,
        long parameter,
        List<Encoding> children,
        @Nullable String unsupported) {
    enum Kind {
        NULL(0),
        BITS(2),
        FIXED(2),
        BYTES(3),
        VIEW(2),
        LIST(2),
        LIST_VIEW(3),
        FIXED_LIST(1),
        STRUCT(1),
        DICTIONARY(2),
        SPARSE_UNION(1),
        DENSE_UNION(2),
        RUNS(0);

        /** Not counting a view's data buffers, or the validity that unions had before metadata version 5. */
        final int buffers;

        Kind(int buffers) {
            this.buffers = buffers;
        }
    }

    /** This field and all below it. */
    Stream<Encoding> tree() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Encoding::tree));
    }
}
