package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;

/** PyTorch's {@code ConvTranspose2d}: the data gradient of a convolution, run forward. */
public record TransposedConvolutionOp(int channels, Window height, Window width, boolean bias) implements KernelOp {
    public TransposedConvolutionOp {
        ConvolutionOp.requireGroups(channels, 1);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape x = Op.image(inputs);
        return Shape.of(channels, length(height, x.height()), length(width, x.width()));
    }

    private static int length(Window window, int positions) {
        long length = (positions - 1L) * window.stride() + window.span() - 2L * window.padding();
        require(length >= 1, "a padding of %d leaves nothing of the output", window.padding());
        return (int) Math.min(Integer.MAX_VALUE, length);
    }

    @Override
    public List<Parameter> parameters(String layer, List<Shape> inputs) {
        Shape filter = Shape.of(inputs.get(0).channels(), channels, height.size(), width.size());
        Parameter.Initial initial = Parameter.Initial.byFanIn(filter.elements() / filter.size(0));
        Parameter weight = new Parameter(layer + ".weight", filter, Parameter.Kind.WEIGHT, initial);
        return bias
                ? List.of(weight, new Parameter(layer + ".bias", Shape.of(channels), Parameter.Kind.WEIGHT, initial))
                : List.of(weight);
    }
}
