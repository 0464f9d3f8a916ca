package io.ringfire.internal.testing;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.CounterRandom;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.nn.Block;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Small networks of any ops in any order, with branches, broadcasts, and shared and frozen layers. */
public final class RandomGraphs {
    private static final int LAYERS = 9;
    private static final int MAX_ELEMENTS = 400;

    private final Random random;
    private final List<Tensor> made = new ArrayList<>();
    private final List<Tensor> unread = new ArrayList<>();

    /** Whether it draws tensor operations too, which crowd the layers out. */
    private final boolean general;

    private RandomGraphs(long seed) {
        general = seed % 3 != 0;
        random = new Random(new CounterRandom(seed).bits(0));
    }

    /** The system property "graphs" asks for more of them. */
    public static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("graphs", 120));
    }

    public static Graph of(long seed) {
        return new RandomGraphs(seed).build();
    }

    private Graph build() {
        for (int input = random.nextInt(2); input < 2; input++) {
            Tensor x = Tensor.input("x" + input, random.ints(upTo(3), 1, 10).toArray());
            // Weights come first, so that a gradient flows back through all that follows.
            keep(x.apply("first" + input, weighted(shape(x))));
        }
        for (int layers = 0; layers < LAYERS; ) {
            Tensor x = random.nextInt(3) == 0 ? any() : made.get(made.size() - 1);
            Tensor other = any();
            try {
                boolean joins = random.nextInt(4) == 0;
                String name = "l" + layers;
                Tensor y = joins
                        ? join(name, x, other)
                        : x.apply(name, general && random.nextBoolean() ? operation(shape(x)) : layer(shape(x)));
                if (shape(y).elements() <= MAX_ELEMENTS) {
                    unread.removeAll(joins ? List.of(x, other) : List.of(x));
                    keep(y);
                    layers++;
                }
            } catch (BadInputException doesNotFit) {
                // Another is drawn.
            }
        }
        Tensor[] ends = IntStream.range(0, unread.size())
                .mapToObj(i -> unread.get(i).apply("end" + i, Layers.flatten()))
                .toArray(Tensor[]::new);
        Tensor logits = ends[0].concatenate("ends", 0, Arrays.copyOfRange(ends, 1, ends.length))
                .apply("head", Layers.linear(3));
        Graph graph = Internals.graph(
                Network.builder().output("logits", logits).share("shared").build());
        return random.nextBoolean()
                ? graph
                : graph.freeze(graph.nodes()
                        .get(random.nextInt(graph.nodes().size() - 1))
                        .layer());
    }

    private void keep(Tensor tensor) {
        made.add(tensor);
        unread.add(tensor);
    }

    private Tensor join(String name, Tensor x, Tensor other) {
        if (general && random.nextBoolean()) {
            return switch (random.nextInt(6)) {
                case 0 -> x.maximum(other.plus(noise(name, shape(other))));
                case 1 -> x.dividedBy(other.times(other).plus(1));
                case 2 -> x.matmul(other.permute(swapped(shape(other).rank())));
                case 3 -> x.where(other.positions(-1).lessThan(1), other);
                case 4 -> x.softplus().pow(other.tanh());
                default -> x.crossEntropy(other.sigmoid());
            };
        }
        return switch (random.nextInt(5)) {
            case 0 -> x.add(name, other);
            case 1 -> x.subtract(name, other.apply(name + ".half", Layers.scale(0.5)));
            case 2 -> x.multiply(name, other);
            case 3 -> other.multiply(name, x.apply(name + ".one", Layers.slice(random.nextInt(shape(x).rank()), -1)));
            default -> x.concatenate(name, random.nextInt(shape(x).rank()), other);
        };
    }

    private Block layer(Shape x) {
        int axis = random.nextInt(x.rank());
        int start = random.nextInt(x.size(axis));
        return switch (random.nextInt(14)) {
            case 0, 1 -> weighted(x);
            case 2 -> Layers.batchNorm();
            case 3 -> oneOf(Layers.relu(), Layers.sequential(Layers.scale(5), Layers.relu6()), Layers.leakyRelu(0.2));
            case 4 -> oneOf(Layers.gelu(), Layers.sigmoid(), Layers.tanh());
            case 5 -> oneOf(Layers.dropout(0.3), Layers.scale(-1.5));
            case 6 -> Layers.l2Normalize();
            case 7 -> pool(x);
            case 8 -> oneOf(Layers.globalAvgPool(), Layers.globalMaxPool());
            case 9 -> oneOf(Layers.flatten(), Layers.reshape(upTo(4), -1), Layers.reshape(-1, upTo(3), upTo(3)));
            case 10 -> oneOf(Layers.reshape(x.channels(), -1), Layers.reshape(x.channels(), upTo(3), -1));
            case 11 -> Layers.slice(axis, start, start + upTo(x.size(axis) - start));
            case 12 -> oneOf(Layers.gru(upTo(5)), Layers.gru(upTo(5)).lastStep());
            default -> twice(x);
        };
    }

    /** Some of these refuse the input. */
    private Block operation(Shape x) {
        int axis = random.nextInt(x.rank());
        int last = x.size(x.rank() - 1);
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, x.rank()).boxed().toList());
        Collections.shuffle(order, random);
        int[] axes = order.stream().limit(upTo(x.rank())).mapToInt(each -> each).toArray();
        return switch (random.nextInt(16)) {
            case 0 ->
                (name, t) -> t.permute(order.stream().mapToInt(each -> each).toArray());
            case 1 ->
                (name, t) ->
                        oneOf(t.reshape(upTo(2), -1, upTo(2), upTo(3)), t.reshape(upTo(2), upTo(2), -1, upTo(2), last));
            case 2 ->
                (name, t) ->
                        oneOf(t.sum(axes), t.mean(axes), t.plus(noise(name, x)).max(axes), t.minus(t.mean(axes)));
            case 3 -> (name, t) -> oneOf(t.softmax(axis), t.logSoftmax(axis));
            case 4 ->
                (name, t) -> oneOf(
                        t.tanh().exp(),
                        t.times(t).plus(1).log(),
                        t.softplus().sqrt(),
                        t.erf(),
                        t.sin(),
                        t.cos().abs());
            case 5 -> (name, t) -> t.pad(axis, random.nextInt(3), random.nextInt(3));
            case 6 -> (name, t) -> t.matmul(Tensor.parameter(name + ".matrix", 0.5, last, upTo(5)));
            case 7 ->
                (name, t) -> oneOf(
                                t.matmul(t.permute(swapped(x.rank()))),
                                t.permute(swapped(x.rank())).matmul(t))
                        .tanh();
            case 8 -> oneOf(Layers.layerNorm(0.1), Layers.rmsNorm(0.1), Layers.groupNorm(upTo(2)));
            case 9 ->
                oneOf(
                        Layers.upsampleNearest(upTo(3)),
                        Layers.upsampleBilinear(upTo(3)),
                        Layers.convTranspose2d(upTo(5), upTo(3), upTo(2), random.nextInt(2)));
            case 10 ->
                (name, t) -> t.apply(
                        name,
                        Layers.attention(4, upTo(2))
                                .dropout(0.2)
                                .causal()
                                .mask(t.positions(0).reshape(-1).minus(1)));
            case 11 -> oneOf(Layers.lstm(upTo(4)), Layers.linear(upTo(5)));
            case 12 ->
                (name, t) -> t.plus(t.positions(0)
                        .reshape(-1)
                        .minimum(1)
                        .apply(name + ".table", Layers.embedding(3, 1))
                        .reshape(along(x)));
            case 13 ->
                (name, t) -> oneOf(t, noise(name, x).tanh())
                        .take(Tensor.constant(0, x.size(0) - 1, 0))
                        .plus(t.mean());
            case 14 -> (name, t) -> t.times(t.positions(axis).plus(1).detach()).plus(noise(name, x.with(axis, 1)));
            default -> (name, t) -> noise(name, x.with(axis, 2)).concatenate(name, axis, t);
        };
    }

    private static Tensor noise(String name, Shape shape) {
        return Tensor.parameter(name + ".noise", 0.5, shape.toArray());
    }

    /** The shape of a vector along the first axis. */
    private static int[] along(Shape x) {
        return IntStream.range(0, x.rank())
                .map(axis -> axis == 0 ? x.size(0) : 1)
                .toArray();
    }

    /** The order that swaps the last two axes. */
    private static int[] swapped(int rank) {
        return IntStream.range(0, rank)
                .map(axis -> axis < rank - 2 ? axis : 2 * rank - 3 - axis)
                .toArray();
    }

    /** One layer, used twice. */
    private Block twice(Shape x) {
        Block same = x.rank() == 1
                ? Layers.linear(x.channels())
                : x.rank() == 2
                        ? Layers.gru(x.channels())
                        : Layers.conv2d(x.channels(), 1).groups(x.channels());
        return (name, input) -> input.apply("shared." + name, same).apply("shared." + name, same);
    }

    /** It fits any input. */
    private Block weighted(Shape x) {
        int groups = x.channels() % 2 == 0 && random.nextBoolean() ? 2 : oneOf(1, 1, x.channels());
        int channels = groups * upTo(groups == 1 ? 9 : 2);
        int dilation = upTo(2);
        int kernel = upTo(3);
        int padding = Math.min(x.rank() == 3 ? x.height() : x.width(), x.width()) > dilation * (kernel - 1)
                ? random.nextInt(2)
                : dilation;
        boolean bias = random.nextBoolean();
        return switch (x.rank()) {
            case 1 -> Layers.linear(channels).bias(bias);
            case 2 ->
                Layers.conv1d(channels, kernel)
                        .stride(upTo(2))
                        .padding(padding)
                        .dilation(dilation)
                        .groups(groups)
                        .bias(bias);
            default ->
                Layers.conv2d(channels, kernel)
                        .stride(upTo(2), upTo(2))
                        .padding(padding)
                        .dilation(dilation)
                        .groups(groups)
                        .bias(bias);
        };
    }

    private Block pool(Shape x) {
        int size = upTo(3);
        int stride = oneOf(size, upTo(3));
        int padding = random.nextInt(size / 2 + 1);
        return x.rank() == 2
                ? oneOf(Layers.maxPool1d(size, stride, padding), Layers.avgPool1d(size, stride, padding))
                : oneOf(Layers.maxPool2d(size, stride, padding), Layers.avgPool2d(size, stride, padding));
    }

    private Tensor any() {
        return made.get(random.nextInt(made.size()));
    }

    private int upTo(int most) {
        return 1 + random.nextInt(most);
    }

    @SafeVarargs
    private <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static Shape shape(Tensor tensor) {
        return new Shape(tensor.shape().orElseThrow());
    }
}
