package io.ringfire.nn;

import static io.ringfire.internal.common.BadInputException.require;
import static io.ringfire.nn.Layers.batchNorm;
import static io.ringfire.nn.Layers.conv1d;
import static io.ringfire.nn.Layers.flatten;
import static io.ringfire.nn.Layers.globalAvgPool;
import static io.ringfire.nn.Layers.gru;
import static io.ringfire.nn.Layers.l2Normalize;
import static io.ringfire.nn.Layers.leakyRelu;
import static io.ringfire.nn.Layers.linear;
import static io.ringfire.nn.Layers.linearToClasses;
import static io.ringfire.nn.Layers.maxPool1d;
import static io.ringfire.nn.Layers.relu;
import static io.ringfire.nn.Layers.reshape;
import static io.ringfire.nn.Layers.scale;
import static io.ringfire.nn.Layers.sequential;
import static io.ringfire.nn.Layers.sigmoid;
import static io.ringfire.nn.Layers.slice;

import java.util.List;
import java.util.function.Function;

/** A network that tells speakers apart from raw audio. */
final class RawNetLayers {
    private static final int BLOCKS = 6;
    private static final double SLOPE = 0.3;

    /** The share of a block's steps by which its gate's two views are shifted: 2,667 of 19,683 in the first. */
    private static final double SHIFT = 2667.0 / 19683;

    private RawNetLayers() {}

    static Network of(int samples, int width) {
        require(samples >= 2187, "rawnet needs 2187 samples or more, not %d", samples);
        require(width >= 8, "rawnet needs a width of 8 or more, not %d", width);
        Tensor x = Tensor.input("audio", 1, samples)
                .apply("stem", sequential(conv1d(width, 3).stride(3), batchNorm(), leakyRelu(SLOPE)));
        for (int i = 0; i < BLOCKS; i++) {
            x = block("blocks." + i, x, i < 2 ? width : 2 * width);
        }
        return Network.of(x.apply("before_gru", sequential(batchNorm(), leakyRelu(SLOPE)))
                .apply("gru", gru(8 * width).lastStep())
                .apply("embedding", linear(8 * width))
                .apply("length", sequential(l2Normalize(), scale(10)))
                .apply("classifier", linearToClasses()));
    }

    private static Tensor block(String name, Tensor x, int width) {
        List<Integer> shape = x.shape().orElseThrow();
        int channels = shape.get(0);
        int shift = (int) Math.max(1, Math.round(SHIFT * shape.get(1)));
        Function<Block, Block> view = steps -> sequential(
                steps, globalAvgPool(), flatten(), linear(channels / 8).bias(false), relu());
        Tensor gate = x.apply(name + ".later", view.apply(slice(1, shift)))
                .subtract(name + ".change", x.apply(name + ".earlier", view.apply(slice(1, 0, -shift))))
                .apply(name + ".gate", sequential(linear(channels).bias(false), sigmoid(), reshape(-1, 1)));
        Block convolution = conv1d(width, 3).padding(1);
        return x.multiply(name + ".gated", gate)
                .apply(name + ".branch", sequential(convolution, batchNorm(), leakyRelu(SLOPE), convolution))
                .add(name + ".add", channels == width ? x : x.apply(name + ".shortcut", conv1d(width, 1)))
                .apply(name, maxPool1d(3));
    }
}
