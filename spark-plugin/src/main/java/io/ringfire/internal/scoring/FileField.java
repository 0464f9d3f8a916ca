package io.ringfire.internal.scoring;

import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One value of the rows that a {@link PredictionFile} writes.
 *
 * @param width 0 for a single value; else the length of a vector, whose columns have their index after the name
 */
record FileField(String name, Kind kind, int width) {
    enum Kind {
        TEXT,
        INT,
        LONG,
        FLOAT,
        DOUBLE
    }

    List<String> columns() {
        return width == 0
                ? List.of(name)
                : IntStream.range(0, width).mapToObj(i -> name + i).toList();
    }

    /** The value of one of its columns, in its kind's own type. */
    @Nullable
    Object value(@Nullable Object field, int column) {
        Object value =
                field instanceof org.apache.spark.ml.linalg.Vector vector ? (Object) vector.apply(column) : field;
        if (!(value instanceof Double number)) {
            return value;
        }
        return switch (kind) {
            case INT -> Integer.valueOf(number.intValue());
            case FLOAT -> Float.valueOf(number.floatValue());
            default -> number;
        };
    }
}
