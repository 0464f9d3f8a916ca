package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.Collections;
import java.util.List;

/** The same elements, in PyTorch's order, in another shape. One size may be -1, for whatever is left. */
public record ReshapeOp(List<Integer> sizes) implements PrimitiveOp {
    public ReshapeOp {
        require(
                !sizes.isEmpty()
                        && sizes.size() <= Shape.MAX_RANK
                        && sizes.stream().allMatch(size -> size != null && (size >= 1 || size == -1))
                        && Collections.frequency(sizes, -1) <= 1,
                "a reshape needs 1 to 5 sizes above 0, of which one may be -1, not %s",
                sizes);
        sizes = List.copyOf(sizes);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        int elements = inputs.get(0).elements();
        int given = new Shape(sizes.stream().map(Math::abs).toList()).elements();
        require(
                sizes.contains(-1) ? elements % given == 0 : elements == given,
                "%d elements do not fill %s",
                elements,
                sizes);
        return new Shape(
                sizes.stream().map(size -> size == -1 ? elements / given : size).toList());
    }
}
