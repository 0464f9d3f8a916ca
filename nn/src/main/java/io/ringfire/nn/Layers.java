package io.ringfire.nn;

import io.ringfire.internal.graph.ActivationOp;
import io.ringfire.internal.graph.AttentionOp;
import io.ringfire.internal.graph.BatchNormOp;
import io.ringfire.internal.graph.Convolution1dOp;
import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.DropoutOp;
import io.ringfire.internal.graph.EmbeddingOp;
import io.ringfire.internal.graph.FlattenOp;
import io.ringfire.internal.graph.GlobalPoolOp;
import io.ringfire.internal.graph.GroupNormOp;
import io.ringfire.internal.graph.GruOp;
import io.ringfire.internal.graph.L2NormalizeOp;
import io.ringfire.internal.graph.LayerNormOp;
import io.ringfire.internal.graph.LeakyReluOp;
import io.ringfire.internal.graph.LinearOp;
import io.ringfire.internal.graph.LstmOp;
import io.ringfire.internal.graph.Op;
import io.ringfire.internal.graph.PixelClassesOp;
import io.ringfire.internal.graph.Pool1dOp;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.ReshapeOp;
import io.ringfire.internal.graph.ScaleOp;
import io.ringfire.internal.graph.SliceOp;
import io.ringfire.internal.graph.TransposedConvolutionOp;
import io.ringfire.internal.graph.UpsampleOp;
import io.ringfire.internal.graph.Window;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/**
 * The layers. Each has the meaning, the weight names and the initialisation of PyTorch's. Images are [channels, height,
 * width], sequences [channels, length], tokens [length, features], and axes count from 0 within a row.
 */
public final class Layers {
    private Layers() {}

    /** A convolution with a square kernel; by default with stride 1, no padding and a bias. */
    public static Conv2d conv2d(int channels, int kernel) {
        return conv2d(channels, kernel, kernel);
    }

    public static Conv2d conv2d(int channels, int kernelHeight, int kernelWidth) {
        return new Conv2d(new ConvolutionOp(
                channels, new Window(kernelHeight, 1, 0), new Window(kernelWidth, 1, 0), 1, true, false, null));
    }

    /** A convolution over a sequence; by default with stride 1, no padding and a bias. */
    public static Conv1d conv1d(int channels, int kernel) {
        return new Conv1d(conv2d(channels, 1, kernel));
    }

    /** A transposed convolution with a square kernel and a bias. With a stride equal to the kernel, it enlarges an image that many times. */
    public static Block convTranspose2d(int channels, int kernel, int stride, int padding) {
        Window window = new Window(kernel, stride, padding);
        return of(new TransposedConvolutionOp(channels, window, window, true));
    }

    /** A 1 x 1 convolution with one channel for each class in the data: the last layer of a segmenter. */
    public static Block conv2dToClasses() {
        return of(new PixelClassesOp(null));
    }

    /** A fully connected layer, on a vector or on each token; by default with a bias. */
    public static Linear linear(int units) {
        return new Linear(new LinearOp(units, true, null, null));
    }

    /** A fully connected layer with one unit for each class in the data; for a regressor, each number in the label. */
    public static Linear linearToClasses() {
        return new Linear(new LinearOp(null, true, null, null));
    }

    /** A gated recurrent layer, from [features, steps] to its states, [units, steps]. */
    public static Gru gru(int units) {
        return new Gru(new GruOp(units, false));
    }

    /** An LSTM layer, from [features, steps] to its outputs, [units, steps]. */
    public static Block lstm(int units) {
        return of(new LstmOp(units, false));
    }

    /** A vector for each id from 0 to {@code ids} - 1, along a new last axis. Its input comes from {@link Tensor#ids}. */
    public static Block embedding(int ids, int width) {
        return embedding(ids, width, 1);
    }

    /** Starts from normal weights with that deviation. */
    public static Block embedding(int ids, int width, double deviation) {
        return of(new EmbeddingOp(ids, width, deviation));
    }

    /** Multi-head self-attention over tokens of that width. */
    public static Attention attention(int width, int heads) {
        return new Attention(width, new AttentionOp(heads, false, 0), null);
    }

    /** Layer norm over the last axis, with epsilon 1e-5. */
    public static Block layerNorm() {
        return layerNorm(1e-5);
    }

    public static Block layerNorm(double epsilon) {
        return of(new LayerNormOp(LayerNormOp.Kind.LAYER, epsilon));
    }

    /** RMS norm over the last axis. */
    public static Block rmsNorm(double epsilon) {
        return of(new LayerNormOp(LayerNormOp.Kind.RMS, epsilon));
    }

    /** Group norm, with epsilon 1e-5. Unlike batch norm it treats each row alone. */
    public static Block groupNorm(int groups) {
        return of(new GroupNormOp(groups, 1e-5));
    }

    /** Repeats each pixel. */
    public static Block upsampleNearest(int factor) {
        return of(new UpsampleOp(UpsampleOp.Kind.NEAREST, factor));
    }

    /** As with {@code align_corners=False}. */
    public static Block upsampleBilinear(int factor) {
        return of(new UpsampleOp(UpsampleOp.Kind.BILINEAR, factor));
    }

    /** Zeros around an image. */
    public static Block zeroPad2d(int left, int right, int top, int bottom) {
        return (name, image) -> image.pad(-1, left, right).pad(-2, top, bottom);
    }

    /** Batch norm of a vector, a sequence or an image, with epsilon 1e-5 and momentum 0.1. */
    public static Block batchNorm() {
        return batchNorm(1e-5, 0.1);
    }

    /** {@code momentum} is the weight of the new batch in the running statistics. */
    public static Block batchNorm(double epsilon, double momentum) {
        return of(new BatchNormOp(epsilon, momentum, false));
    }

    /**
     * Like {@link #batchNorm(double, double)}, but only its shift and its statistics learn.
     *
     * <p><b>Experimental:</b> made for the speednet benchmark. It stays in the API, but is tested on little else.
     */
    public static Block batchNormWithFrozenScale(double epsilon, double momentum) {
        return of(new BatchNormOp(epsilon, momentum, true));
    }

    /** Scales a vector, or the channels at each position, to length 1. */
    public static Block l2Normalize() {
        return of(new L2NormalizeOp());
    }

    public static Block relu() {
        return of(new ActivationOp(ActivationOp.Kind.RELU));
    }

    /** Clamps to [0, 6]. */
    public static Block relu6() {
        return of(new ActivationOp(ActivationOp.Kind.RELU6));
    }

    public static Block leakyRelu(double negativeSlope) {
        return of(new LeakyReluOp(negativeSlope));
    }

    /** The exact GELU, with the error function. */
    public static Block gelu() {
        return of(new ActivationOp(ActivationOp.Kind.GELU));
    }

    public static Block sigmoid() {
        return of(new ActivationOp(ActivationOp.Kind.SIGMOID));
    }

    public static Block tanh() {
        return of(new ActivationOp(ActivationOp.Kind.TANH));
    }

    /** Acts in training only. What it drops depends only on the seed, the epoch, the row and the layer's name. */
    public static Block dropout(double probability) {
        return of(new DropoutOp(probability, null));
    }

    /** Multiplies by a constant. */
    public static Block scale(double factor) {
        return of(new ScaleOp(factor));
    }

    /** Square windows side by side. */
    public static Block maxPool2d(int size) {
        return maxPool2d(size, size, 0);
    }

    public static Block maxPool2d(int size, int stride, int padding) {
        return pool(PoolOp.Kind.MAX, new Window(size, stride, padding));
    }

    /** Square windows side by side. */
    public static Block avgPool2d(int size) {
        return avgPool2d(size, size, 0);
    }

    /** Padding counts as zeros in the average. */
    public static Block avgPool2d(int size, int stride, int padding) {
        return pool(PoolOp.Kind.AVERAGE, new Window(size, stride, padding));
    }

    /** Windows side by side. */
    public static Block maxPool1d(int size) {
        return maxPool1d(size, size, 0);
    }

    public static Block maxPool1d(int size, int stride, int padding) {
        return of(new Pool1dOp(PoolOp.Kind.MAX, new Window(size, stride, padding)));
    }

    /** Windows side by side. */
    public static Block avgPool1d(int size) {
        return avgPool1d(size, size, 0);
    }

    /** Padding counts as zeros in the average. */
    public static Block avgPool1d(int size, int stride, int padding) {
        return of(new Pool1dOp(PoolOp.Kind.AVERAGE, new Window(size, stride, padding)));
    }

    /** Each channel's largest value, as [channels, 1, 1] for an image and [channels, 1] for a sequence. */
    public static Block globalMaxPool() {
        return of(new GlobalPoolOp(PoolOp.Kind.MAX));
    }

    /** Each channel's mean, shaped like {@link #globalMaxPool}'s result. */
    public static Block globalAvgPool() {
        return of(new GlobalPoolOp(PoolOp.Kind.AVERAGE));
    }

    /** A vector in channel, row, column order. */
    public static Block flatten() {
        return of(new FlattenOp());
    }

    /** The same elements in a shape of 1 to 5 axes. One size may be -1, for whatever is left. */
    public static Block reshape(int... sizes) {
        return of(new ReshapeOp(Arrays.stream(sizes).boxed().toList()));
    }

    /** The positions of an axis from {@code start} up to {@code end}. Negative positions count from the axis's end. */
    public static Block slice(int axis, int start, int end) {
        return of(new SliceOp(axis, start, end));
    }

    /** The positions of an axis from {@code start} on. */
    public static Block slice(int axis, int start) {
        return of(new SliceOp(axis, start, null));
    }

    /** Blocks one after another, named by position as in PyTorch's {@code Sequential}: "name.0", "name.1" and so on. */
    public static Block sequential(Block... blocks) {
        return sequential(List.of(blocks));
    }

    /** With an empty name the blocks are just "0", "1" and so on. */
    public static Block sequential(List<? extends Block> blocks) {
        List<Block> parts = List.copyOf(blocks);
        return (name, input) -> {
            Tensor x = input;
            for (int i = 0; i < parts.size(); i++) {
                x = x.apply(under(name, Integer.toString(i)), parts.get(i));
            }
            return x;
        };
    }

    /** A part's name in a block, which has no prefix if the block's name is empty. */
    static String under(String block, String part) {
        return block.isEmpty() ? part : block + "." + part;
    }

    private static Block pool(PoolOp.Kind kind, Window window) {
        return of(new PoolOp(kind, window, window));
    }

    private static Block of(Op op) {
        return (name, input) -> new Tensor(name, op, input);
    }

    /** A convolution over an image. Each method returns a changed copy. */
    public static final class Conv2d implements Block {
        private final ConvolutionOp conv;

        private Conv2d(ConvolutionOp conv) {
            this.conv = conv;
        }

        public Conv2d stride(int stride) {
            return stride(stride, stride);
        }

        public Conv2d stride(int down, int across) {
            return over(down, across, (old, stride) -> new Window(old.size(), stride, old.padding(), old.dilation()));
        }

        /** Zeros on every side. */
        public Conv2d padding(int padding) {
            return padding(padding, padding);
        }

        public Conv2d padding(int rows, int columns) {
            return over(rows, columns, (old, padding) -> new Window(old.size(), old.stride(), padding, old.dilation()));
        }

        /** The distance between the kernel's taps. */
        public Conv2d dilation(int dilation) {
            return dilation(dilation, dilation);
        }

        public Conv2d dilation(int down, int across) {
            return over(down, across, (old, dilation) -> new Window(old.size(), old.stride(), old.padding(), dilation));
        }

        /** Cuts both sides' channels into groups that do not mix. One for each channel makes it depthwise. */
        public Conv2d groups(int groups) {
            return with(groups, conv.bias(), conv.fanOutInit());
        }

        public Conv2d bias(boolean bias) {
            return with(conv.groups(), bias, conv.fanOutInit());
        }

        /** Starts from normal weights with variance 2 / fan-out, as torchvision's networks do. */
        public Conv2d fanOutInit() {
            return with(conv.groups(), conv.bias(), true);
        }

        /** Starts with the first filters, one for each input channel, passing that channel on; the others are as usual. */
        public Conv2d identityInit() {
            return startingAs(ConvolutionOp.Start.IDENTITY);
        }

        /**
         * Freezes the filter as one that whitens the patches of the first 5,000 training images; the bias still learns. The layer
         * must read an input, with no padding, and have two channels, one of each sign, for each value of a patch.
         *
         * <p><b>Experimental:</b> made for the speednet benchmark. It stays in the API, but is tested on little else.
         */
        public Conv2d whitening() {
            return startingAs(ConvolutionOp.Start.WHITENING);
        }

        private Conv2d startingAs(ConvolutionOp.Start start) {
            return new Conv2d(new ConvolutionOp(
                    conv.channels(),
                    conv.height(),
                    conv.width(),
                    conv.groups(),
                    conv.bias(),
                    conv.fanOutInit(),
                    start));
        }

        private Conv2d with(int groups, boolean bias, boolean fanOutInit) {
            return new Conv2d(new ConvolutionOp(
                    conv.channels(), conv.height(), conv.width(), groups, bias, fanOutInit, conv.start()));
        }

        private Conv2d over(int down, int across, BiFunction<Window, Integer, Window> change) {
            return new Conv2d(new ConvolutionOp(
                    conv.channels(),
                    change.apply(conv.height(), down),
                    change.apply(conv.width(), across),
                    conv.groups(),
                    conv.bias(),
                    conv.fanOutInit(),
                    conv.start()));
        }

        @Override
        public Tensor apply(String name, Tensor input) {
            return new Tensor(name, conv, input);
        }
    }

    /** A convolution over a sequence. Its methods mean what {@link Conv2d}'s do. */
    public static final class Conv1d implements Block {
        private final Conv2d row;

        private Conv1d(Conv2d row) {
            this.row = row;
        }

        public Conv1d stride(int stride) {
            return new Conv1d(row.stride(1, stride));
        }

        public Conv1d padding(int padding) {
            return new Conv1d(row.padding(0, padding));
        }

        public Conv1d dilation(int dilation) {
            return new Conv1d(row.dilation(1, dilation));
        }

        public Conv1d groups(int groups) {
            return new Conv1d(row.groups(groups));
        }

        public Conv1d bias(boolean bias) {
            return new Conv1d(row.bias(bias));
        }

        @Override
        public Tensor apply(String name, Tensor input) {
            ConvolutionOp conv = row.conv;
            return new Tensor(
                    name, new Convolution1dOp(conv.channels(), conv.width(), conv.groups(), conv.bias()), input);
        }
    }

    /** A fully connected layer. Its input size is always inferred. */
    public static final class Linear implements Block {
        private final LinearOp op;

        private Linear(LinearOp op) {
            this.op = op;
        }

        public Linear bias(boolean bias) {
            return new Linear(new LinearOp(op.units(), bias, op.normalInit(), op.rescaledInit()));
        }

        /** Starts from normal weights with that deviation, and a bias of zero. */
        public Linear normalInit(double deviation) {
            return new Linear(new LinearOp(op.units(), op.bias(), deviation, null));
        }

        /**
         * Starts from the usual uniform weights, scaled to exactly that standard deviation.
         *
         * <p><b>Experimental:</b> made for the speednet benchmark. It stays in the API, but is tested on little else.
         */
        public Linear rescaledInit(double deviation) {
            return new Linear(new LinearOp(op.units(), op.bias(), null, deviation));
        }

        @Override
        public Tensor apply(String name, Tensor input) {
            return new Tensor(name, op, input);
        }
    }

    /** One layer of a GRU, which starts from a state of zeros. */
    public static final class Gru implements Block {
        private final GruOp op;

        private Gru(GruOp op) {
            this.op = op;
        }

        /** Yields only the last state, as a vector. */
        public Gru lastStep() {
            return new Gru(new GruOp(op.units(), true));
        }

        @Override
        public Tensor apply(String name, Tensor input) {
            return new Tensor(name, op, input);
        }
    }
}
