package io.ringfire.internal.cli;

import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.data.ImageNet;
import io.ringfire.internal.data.ImageSteps;
import io.ringfire.internal.datasets.PixelOrder;
import io.ringfire.internal.datasets.Resize;
import io.ringfire.internal.graph.Shape;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say what goes into a network, and what its outputs are called. */
final class ShapeOptions {
    @Option(
            names = "--input-shape",
            paramLabel = "C,H,W",
            split = ",",
            hideParamSyntax = true,
            description = "The shape to which rows are brought. Default: the network's, or the data's.")
    private List<Integer> inputShape = new ArrayList<>();

    @Option(
            names = "--imagenet",
            description =
                    "Treats images as torchvision's pretrained networks expect. It stands for --input-shape 3,256,256"
                            + " --resize crop --crop-size 224 --scaling imagenet --resized-crop 0.08 --flip, each of which can be replaced.")
    private boolean imageNet;

    @Option(
            names = "--labels",
            paramLabel = "NAME,NAME...",
            split = ",",
            hideParamSyntax = true,
            description = "The classes' names, in order. Default: the data's.")
    private List<String> labels = new ArrayList<>();

    List<String> labels() {
        return labels;
    }

    boolean isImageNet() {
        return imageNet;
    }

    ImageSteps imageSteps(@Nullable Resize resize, @Nullable PixelOrder order, @Nullable Integer cropSize) {
        Shape usual = imageNet ? Shape.of(3, ImageNet.RESIZE_SIZE, ImageNet.RESIZE_SIZE) : null;
        return new ImageSteps(
                inputShape.isEmpty() ? usual : new Shape(inputShape),
                imageNet && resize == null ? Resize.CROP : resize,
                order,
                requireNonNullElse(cropSize, imageNet ? ImageNet.CROP_SIZE : 0));
    }
}
