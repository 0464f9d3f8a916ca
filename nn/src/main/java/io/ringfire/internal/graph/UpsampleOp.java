package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** PyTorch's {@code Upsample} of an image by a whole factor, with {@code align_corners=False}. */
public record UpsampleOp(Kind kind, int factor) implements CompositeOp {
    /** How new pixels get their values. */
    public enum Kind {
        NEAREST,
        BILINEAR
    }

    public UpsampleOp {
        require(factor >= 1 && factor <= 1024, "upsampling needs a factor from 1 to 1024, not %d", factor);
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        Shape image = Op.image(List.of(x.shape()));
        if (kind == Kind.BILINEAR) {
            return stretch(stretch(x, 1), 2);
        }
        return x.reshape(image.channels(), image.height(), 1, image.width(), 1)
                .broadcast(Shape.of(image.channels(), image.height(), factor, image.width(), factor))
                .reshape(image.channels(), image.height() * factor, -1);
    }

    /** Each of a pixel's new pixels is a blend of it and one neighbour. At a border, the pixel is its own neighbour. */
    private Term stretch(Term x, int axis) {
        int length = x.shape().size(axis);
        Term edged = Term.of(new ConcatenateOp(axis), x.slice(axis, 0, 1), x, x.slice(axis, length - 1, length));
        List<Integer> sizes = new ArrayList<>(x.shape().sizes());
        sizes.add(axis + 1, 1);
        Term sum = Term.of(0);
        for (int tap = 0; tap < 3; tap++) {
            int neighbour = tap - 1;
            List<Double> weights = IntStream.range(0, factor)
                    .mapToObj(i -> Math.max(0, 1 - Math.abs((i + 0.5) / factor - 0.5 - neighbour)))
                    .toList();
            sum = Term.of(new ReshapeOp(sizes), edged.slice(axis, tap, tap + length))
                    .times(Term.of(weights).along(axis + 1, 4))
                    .plus(sum);
        }
        return sum.reshape(x.shape().with(axis, length * factor).toArray());
    }
}
