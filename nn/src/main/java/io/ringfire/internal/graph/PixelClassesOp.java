package io.ringfire.internal.graph;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A 1 x 1 convolution with a bias.
 *
 * @param channels if absent, one for each class in the data
 */
public record PixelClassesOp(@MayBeAbsent @Nullable Integer channels) implements CompositeOp {
    @Override
    public boolean isComplete() {
        return channels != null;
    }

    @Override
    public Term expand(List<Term> inputs) {
        return new ConvolutionOp(requireNonNull(channels), Window.POINT, Window.POINT, 1, true, false, null)
                .expand(inputs);
    }

    @Override
    public Op withClasses(int classes) {
        return new PixelClassesOp(classes);
    }
}
