package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** PyTorch's {@code Conv2d}. {@code fanOutInit} selects torchvision's initialisation. */
public record ConvolutionOp(
        int channels,
        Window height,
        Window width,
        @MayBeAbsent(otherwise = "1") int groups,
        boolean bias,
        @MayBeAbsent boolean fanOutInit,
        @MayBeAbsent @Nullable Start start)
        implements KernelOp {
    /** A filter that does not start at random throughout. */
    public enum Start {
        IDENTITY,
        /** Frozen. It is zeros until a trainer has found it from the data. */
        WHITENING
    }

    public ConvolutionOp {
        requireGroups(channels, groups);
        require(
                start == null || (groups == 1 && !fanOutInit),
                "a convolution that starts as the identity or whitens takes neither groups nor fanOutInit");
    }

    public static boolean whitens(Op op) {
        return op instanceof ConvolutionOp conv && conv.start == Start.WHITENING;
    }

    static void requireGroups(int channels, int groups) {
        require(channels >= 1, "a convolution needs 1 or more channels, not %d", channels);
        require(
                groups >= 1 && channels % groups == 0,
                "a convolution's %d channels cannot be cut into %d equal groups",
                channels,
                groups);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape x = Op.image(inputs);
        require(x.channels() % groups == 0, "%d channels cannot be cut into %d equal groups", x.channels(), groups);
        if (start == Start.WHITENING) {
            long patch = (long) x.channels() * height.size() * width.size();
            require(
                    channels == 2 * patch,
                    "whitening patches of %d values takes %d channels, not %d",
                    patch,
                    2 * patch,
                    channels);
            require(height.padding() == 0 && width.padding() == 0, "a whitening convolution takes no padding");
        }
        return Shape.of(channels, height.positions(x.height()), width.positions(x.width()));
    }

    @Override
    public List<Parameter> parameters(String layer, List<Shape> inputs) {
        return parameters(layer, Shape.of(channels, inputs.get(0).channels() / groups, height.size(), width.size()));
    }

    List<Parameter> parameters(String layer, Shape filter) {
        Parameter.Initial byFanIn = Parameter.Initial.byFanIn(filter.elements() / channels);
        Parameter.Initial initial =
                fanOutInit ? Parameter.Initial.normal(Math.sqrt(2.0 * filter.size(1) / filter.elements())) : byFanIn;
        if (start == Start.IDENTITY) {
            initial = new Parameter.Initial(Parameter.Distribution.IDENTITY, byFanIn.scale());
        }
        List<Parameter> all = new ArrayList<>(Parameter.affine(layer, filter, groups, initial, bias ? byFanIn : null));
        if (start == Start.WHITENING) {
            all.set(0, new Parameter(all.get(0).name(), filter, Parameter.Kind.FROZEN, Parameter.Initial.constant(0)));
        }
        return List.copyOf(all);
    }
}
