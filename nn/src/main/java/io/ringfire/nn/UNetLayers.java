package io.ringfire.nn;

import java.util.ArrayDeque;
import java.util.Deque;

/** Ronneberger, Fischer and Brox's U-Net, with padded convolutions and batch norm. */
final class UNetLayers {
    private static final int LEVELS = 5;

    private UNetLayers() {}

    static Network of(int width) {
        Deque<Tensor> skips = new ArrayDeque<>();
        Tensor x = Tensor.input("image").apply("down.0", twice(width));
        for (int level = 1; level < LEVELS; level++) {
            skips.push(x);
            x = x.apply("pool." + level, Layers.maxPool2d(2)).apply("down." + level, twice(width << level));
        }
        for (int i = 0; !skips.isEmpty(); i++) {
            int channels = width << (skips.size() - 1);
            x = skips.pop()
                    .concatenate("join." + i, 0, x.apply("up." + i, Layers.convTranspose2d(channels, 2, 2, 0)))
                    .apply("merge." + i, twice(channels));
        }
        return Network.of(x.apply("head", Layers.conv2dToClasses()));
    }

    private static Block twice(int channels) {
        Block convolution = Layers.conv2d(channels, 3).padding(1).bias(false);
        return Layers.sequential(
                convolution, Layers.batchNorm(), Layers.relu(), convolution, Layers.batchNorm(), Layers.relu());
    }
}
