package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/** Sizes in PyTorch's order. The shape of an activation is that of one row, with no batch axis. */
public record Shape(@JsonValue List<Integer> sizes) implements Serializable {
    /** The most elements in one tensor, so that its fp64 bytes fit a Java array. */
    public static final int MAX_ELEMENTS = (1 << 28) - 1;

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
