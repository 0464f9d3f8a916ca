package io.ringfire.internal.graph;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;

/** PyTorch's {@code Conv1d}: a convolution over an image of one row. */
public record Convolution1dOp(
        int channels,
        Window window,
        @MayBeAbsent(otherwise = "1") int groups,
        boolean bias) implements CompositeOp {
    public Convolution1dOp {
        ConvolutionOp.requireGroups(channels, groups);
    }

    private ConvolutionOp overImage() {
        return new ConvolutionOp(channels, Window.POINT, window, groups, bias, false, null);
    }

    @Override
    public Term expand(List<Term> inputs) {
        return alongSequence(overImage(), inputs.get(0));
    }

    /** Applies an op for images to a sequence. */
    static Term alongSequence(Op op, Term x) {
        Term y = Term.of(op, x.reshape(Op.sequence(List.of(x.shape())).channels(), 1, -1));
        return y.reshape(y.shape().channels(), -1);
    }

    @Override
    public List<Parameter> parameters(String layer, List<Shape> inputs) {
        return overImage().parameters(layer, Shape.of(channels, inputs.get(0).channels() / groups, window.size()));
    }
}
