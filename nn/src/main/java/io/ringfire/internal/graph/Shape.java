package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Sizes in PyTorch's order. The shape of an activation is that of one row, with no batch axis. */
public record Shape(@JsonValue List<Integer> sizes) implements Serializable {
    /** The most elements in one tensor, so that its fp64 bytes fit a Java array. */
    public static final int MAX_ELEMENTS = (1 << 28) - 1;

    /** The most axes of one row. */
    public static final int MAX_RANK = 5;

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Shape {
        sizes = List.copyOf(sizes);
        long elements = 1;
        for (int size : sizes) {
            require(size > 0, "the shape %s has a size below 1", sizes);
            elements *= size;
            require(elements <= MAX_ELEMENTS, "the shape %s has more than %d elements", sizes, MAX_ELEMENTS);
        }
    }

    public static Shape of(int... sizes) {
        return new Shape(Arrays.stream(sizes).boxed().toList());
    }

    public int rank() {
        return sizes.size();
    }

    public int size(int axis) {
        return sizes.get(axis);
    }

    public int elements() {
        return sizes.stream().reduce(1, (a, b) -> a * b);
    }

    public int channels() {
        return sizes.isEmpty() ? 1 : size(0);
    }

    public int height() {
        return rank() == 3 ? size(1) : 1;
    }

    public int width() {
        return rank() >= 2 ? size(rank() - 1) : 1;
    }

    /** The same but for one axis. */
    public Shape with(int axis, int size) {
        int[] changed = toArray();
        changed[axis] = size;
        return of(changed);
    }

    /** With axes of size 1 in front, up to that rank. */
    public Shape withRank(int rank) {
        return new Shape(Stream.concat(Collections.nCopies(Math.max(0, rank - rank()), 1).stream(), sizes.stream())
                .toList());
    }

    /** NumPy's rule: shapes are aligned at their last axes, and an axis of size 1 is repeated. */
    Shape broadcast(Shape other) {
        Shape a = withRank(other.rank());
        Shape b = other.withRank(rank());
        int[] result = new int[a.rank()];
        for (int axis = 0; axis < result.length; axis++) {
            require(
                    a.size(axis) == b.size(axis) || a.size(axis) == 1 || b.size(axis) == 1,
                    "sizes must be equal or 1 on each axis");
            result[axis] = Math.max(a.size(axis), b.size(axis));
        }
        return of(result);
    }

    /** An axis's index. Negative ones count from the end. */
    public int axis(int axis) {
        requireAxis(axis < 0 && axis >= -rank() ? axis + rank() : axis);
        return Math.floorMod(axis, rank());
    }

    void requireAxis(int axis) {
        require(axis >= 0 && axis < rank(), "there is no axis %d; a row's axes count from 0, with no batch axis", axis);
    }

    public int[] toArray() {
        return sizes.stream().mapToInt(Integer::intValue).toArray();
    }

    @Override
    public String toString() {
        return sizes.toString();
    }
}
