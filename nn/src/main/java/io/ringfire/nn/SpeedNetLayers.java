package io.ringfire.nn;

import static io.ringfire.nn.Layers.batchNormWithFrozenScale;
import static io.ringfire.nn.Layers.conv2d;
import static io.ringfire.nn.Layers.flatten;
import static io.ringfire.nn.Layers.gelu;
import static io.ringfire.nn.Layers.linearToClasses;
import static io.ringfire.nn.Layers.maxPool2d;
import static io.ringfire.nn.Layers.scale;
import static io.ringfire.nn.Layers.sequential;

/** The network of Keller Jordan's airbench94, under the same weight names. */
final class SpeedNetLayers {
    private SpeedNetLayers() {}

    static Network of(int width) {
        return Network.of(Tensor.input("image")
                        .apply("whiten", conv2d(24, 2).whitening())
                        .apply(
                                "layers",
                                sequential(gelu(), group(width), group(4 * width), group(4 * width), maxPool2d(3)))
                        .apply("flatten", flatten())
                        .apply("head", linearToClasses().bias(false).rescaledInit(1))
                        .apply("scale", scale(1.0 / (4 * width))))
                .withTestTimeAugmentation(true, 1);
    }

    private static Block group(int channels) {
        Block conv = conv2d(channels, 3).padding(1).bias(false).identityInit();
        Block norm = batchNormWithFrozenScale(1e-12, 0.4);
        return (name, x) -> x.apply(name + ".conv1", conv)
                .apply(name + ".pool", maxPool2d(2))
                .apply(name + ".norm1", norm)
                .apply(name + ".gelu1", gelu())
                .apply(name + ".conv2", conv)
                .apply(name + ".norm2", norm)
                .apply(name + ".gelu2", gelu());
    }
}
