package io.ringfire.internal.data;

import static io.ringfire.internal.data.InvalidRowException.check;

import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.jspecify.annotations.Nullable;

/** Reads a number, an ML vector, or an array that may be nested. Each {@code column} is for messages. */
final class Numbers {
    private Numbers() {}

    /** Of a vector or an array. */
    static int length(Object value) {
        return value instanceof Vector vector ? vector.size() : ((scala.collection.Iterable<?>) value).size();
    }

    /** Goes by the first element at each level. */
    static Shape shape(String column, Object value) {
        List<Integer> sizes = new ArrayList<>();
        if (value instanceof Vector vector) {
            sizes.add(vector.size());
        } else {
            for (Object inner = value; inner instanceof scala.collection.Iterable<?> array; ) {
                sizes.add(array.size());
                inner = array.isEmpty() ? null : array.head();
            }
        }
        check(!sizes.contains(0), "the column '%s' holds an empty array", column);
        check(
                sizes.stream().mapToDouble(size -> size).reduce(1, (a, b) -> a * b) <= Shape.MAX_ELEMENTS,
                "the column '%s' holds a value of the shape %s, over the limit of %d numbers",
                column,
                sizes,
                Shape.MAX_ELEMENTS);
        return sizes.isEmpty() ? Shape.of(1) : new Shape(sizes);
    }

    /** Little-endian fp32, given what {@link #shape} found. */
    static byte[] floats(String column, Object value, Shape shape) {
        byte[] bytes = new byte[Float.BYTES * shape.elements()];
        ByteBuffer target = RowLayout.view(bytes);
        if (value instanceof Vector vector) {
            for (double element : vector.toArray()) {
                target.putFloat((float) element);
            }
        } else {
            flatten(column, value, shape, 0, target);
        }
        return bytes;
    }

    private static void flatten(String column, @Nullable Object value, Shape shape, int axis, ByteBuffer target) {
        if (value instanceof Number number) {
            target.putFloat(number.floatValue());
            return;
        }
        if (value instanceof Boolean flag) {
            target.putFloat(flag ? 1 : 0);
            return;
        }
        if (value == null) {
            throw new InvalidRowException("the column '" + column + "' holds a null");
        }
        List<@Nullable Object> elements = ScalaInterop.toList(value);
        check(
                axis < shape.rank() && elements.size() == shape.size(axis),
                "the arrays in the column '%s' are not all nested like the first, %s",
                column,
                shape);
        elements.forEach(element -> flatten(column, element, shape, axis + 1, target));
    }
}
