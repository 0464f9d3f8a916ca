package io.ringfire.internal.testing;

import static io.ringfire.nn.Layers.avgPool1d;
import static io.ringfire.nn.Layers.avgPool2d;
import static io.ringfire.nn.Layers.batchNorm;
import static io.ringfire.nn.Layers.conv1d;
import static io.ringfire.nn.Layers.conv2d;
import static io.ringfire.nn.Layers.dropout;
import static io.ringfire.nn.Layers.flatten;
import static io.ringfire.nn.Layers.gelu;
import static io.ringfire.nn.Layers.globalAvgPool;
import static io.ringfire.nn.Layers.globalMaxPool;
import static io.ringfire.nn.Layers.gru;
import static io.ringfire.nn.Layers.l2Normalize;
import static io.ringfire.nn.Layers.leakyRelu;
import static io.ringfire.nn.Layers.linear;
import static io.ringfire.nn.Layers.linearToClasses;
import static io.ringfire.nn.Layers.maxPool1d;
import static io.ringfire.nn.Layers.maxPool2d;
import static io.ringfire.nn.Layers.relu;
import static io.ringfire.nn.Layers.relu6;
import static io.ringfire.nn.Layers.reshape;
import static io.ringfire.nn.Layers.scale;
import static io.ringfire.nn.Layers.sequential;
import static io.ringfire.nn.Layers.sigmoid;
import static io.ringfire.nn.Layers.slice;
import static io.ringfire.nn.Layers.tanh;

import io.ringfire.internal.graph.Graph;
import io.ringfire.nn.Backbones;
import io.ringfire.nn.Block;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Tensor;

/** Small networks that between them use every op, at sizes that suit no hardware. */
public final class TestNetworks {
    private TestNetworks() {}

    /** No kinks, so fp32 stays close to fp64 over several steps. The fixture script has its twin. */
    public static Graph smooth() {
        Block twice = sequential(conv2d(5, 3).padding(1).bias(false), batchNorm(), gelu());
        Tensor x = Tensor.input("image")
                .apply("stem", conv2d(5, 3, 2).stride(2, 1).padding(1, 0).bias(false))
                .apply("norm", batchNorm())
                .apply("gelu", gelu());
        x = x.subtract("less", x.apply("twice", twice).apply("twice", twice));
        x = x.multiply("gated", x.apply("squeeze", globalAvgPool()).apply("gate", conv2d(5, 1)))
                .apply("pool", avgPool2d(3, 2, 1))
                .apply("frozen", batchNorm())
                .apply("flatten", flatten())
                .apply("hidden", linear(7).bias(false))
                .apply("hidden_norm", batchNorm(1e-3, 0.3))
                .apply("hidden_gelu", gelu())
                .apply("head", linearToClasses());
        return Experiment.graph(
                Network.builder().output("logits", x).share("twice").build().freeze("frozen"), 10, 3, 11, 10);
    }

    /** ReLU, every kind of max pool, a residual, a one-channel broadcast, two inputs and two outputs. */
    public static Graph awkward() {
        Tensor x = Tensor.input("image", 2, 18, 21)
                .apply("a", sequential(conv2d(11, 3).padding(1).bias(false), batchNorm(), relu()));
        Tensor whole = x.apply("whole", sequential(globalMaxPool(), flatten(), linear(13)));
        x = x.apply("b", sequential(maxPool2d(3), conv2d(35, 2, 4).padding(0, 2), relu(), avgPool2d(1)));
        x = x.add("sum", x.apply("c", sequential(conv2d(35, 1).bias(false), batchNorm())))
                .apply("relu", relu());
        x = x.add("lift", x.apply("mask", conv2d(1, 3).padding(1)))
                .apply(
                        "d",
                        sequential(maxPool2d(3, 2, 1), conv2d(3, 1).stride(1, 2), maxPool2d(2), flatten(), linear(13)));
        Tensor extra = Tensor.input("extra", 5).apply("e", sequential(linear(13), gelu()));
        Tensor features = x.add("join", extra).subtract("less", whole);
        Tensor logits = features.apply("head", sequential(linearToClasses(), scale(0.3)));
        return Experiment.graph(
                Network.builder()
                        .output("logits", logits)
                        .output("side", features.apply("side", linear(2)))
                        .build(),
                37);
    }

    /** Every op on sequences, both kinds of GRU, and a second input. The fixture script has its twin. */
    public static Graph sequences() {
        Tensor x = Tensor.input("audio", 2, 141)
                .apply("stem", sequential(conv1d(6, 3).stride(2).padding(1), leakyRelu(0.3)));
        Tensor gate = x.apply("gate", sequential(globalAvgPool(), conv1d(6, 1), sigmoid()));
        x = x.multiply("gated", gate)
                .apply("wide", sequential(conv1d(9, 3).dilation(3).groups(3).bias(false), batchNorm(), tanh()))
                .apply("pools", sequential(maxPool1d(3, 2, 1), avgPool1d(3, 2, 1), maxPool1d(2), avgPool1d(2)));
        x = x.apply("late", slice(1, -3)).concatenate("turned", 1, x.apply("early", slice(1, 0, 2)));
        Tensor states = x.apply("drop", dropout(0.25)).apply("all", gru(5));
        Tensor extra = Tensor.input("extra", 3).apply("spread", sequential(linear(10), reshape(2, -1)));
        Tensor last = states.concatenate("both", 0, extra).apply("last", gru(7).lastStep());
        Tensor peak = states.apply("peak", sequential(globalMaxPool(), flatten(), slice(0, 1, -1)));
        return Experiment.graph(
                Network.of(last.concatenate("joined", 0, peak)
                        .apply("head", sequential(l2Normalize(), scale(4), dropout(0.1), linearToClasses()))),
                10);
    }

    /** Every kind of group and dilation, and every way to move or repeat an image's elements. It has a twin too. */
    public static Graph groups() {
        Tensor x = Tensor.input("image", 3, 10, 9)
                .apply("doubled", sequential(conv2d(6, 3).padding(2).dilation(2).groups(3), scale(9), relu6()))
                .apply("depthwise", conv2d(6, 3, 2).padding(1).groups(6))
                .apply(
                        "halves",
                        sequential(conv2d(10, 2).stride(2, 1).dilation(1, 3).groups(2), l2Normalize()));
        Tensor row = x.apply("row", slice(1, 1, 2));
        Tensor column = x.apply("column", slice(2, -1));
        Tensor channel = x.apply("channel", sequential(slice(0, 3, 4), sigmoid()));
        x = row.subtract("cross", column).multiply("masked", channel).add("sum", x);
        x = x.concatenate("taller", 1, row)
                .apply("shuffled", sequential(reshape(4, 15, 7), dropout(0.3), slice(0, 1), reshape(3, -1)))
                .apply("folded", reshape(5, 9, 7));
        Tensor wider = x.concatenate("wider", 2, x.apply("tanh", tanh()), x);
        Tensor mean = wider.apply("mean", sequential(globalAvgPool(), flatten()));
        return Experiment.graph(
                Network.of(x.apply("small", sequential(maxPool2d(3), flatten()))
                        .concatenate("joined", 0, mean)
                        .apply("head", linearToClasses().normalInit(0.3))),
                10);
    }

    /** Batch norms before max pools: behind a bias, with each ReLU and none, before a residual, and with a second reader. */
    public static Graph pooledNorms() {
        Tensor x = Tensor.input("image", 2, 16, 32)
                .apply("first", conv2d(9, 1).bias(false))
                .apply("first.norm", batchNorm())
                .apply("first.pool", sequential(relu(), maxPool2d(2)));
        x = x.add("sum", x.apply("branch", conv2d(9, 3).padding(1).bias(false)))
                .apply("second", conv2d(16, 3).padding(1))
                .apply("second.norm", batchNorm())
                .apply("second.pool", sequential(relu6(), maxPool2d(2)))
                .apply("third.norm", batchNorm())
                .apply("third.pool", maxPool2d(2))
                .apply("fourth", conv2d(4, 1).bias(false))
                .apply("fourth.norm", batchNorm());
        return Experiment.graph(
                Network.of(x.apply("read twice.pool", maxPool2d(2))
                        .apply("pooled", flatten())
                        .concatenate("joined", 0, x.apply("whole", flatten()))
                        .apply("head", linearToClasses())),
                10);
    }

    /** A few dozen weights, for tests of what lies around a network. It has a twin too. */
    public static Graph tiny() {
        return Experiment.graph(
                Network.of(Tensor.input("features", 4)
                        .apply(
                                "",
                                sequential(linear(5).bias(false), batchNorm(), tanh(), linear(4), gelu(), linear(6)))),
                6);
    }

    /** A zoo network with few channels, small inputs and 10 classes, as the fixture script narrows it. */
    public static Graph narrow(String name) {
        return switch (name) {
            case "lenet" -> Experiment.graph(Networks.lenet(), 10, 3, 20, 20);
            case "resnet9" -> Experiment.graph(Networks.resnet9(3), 10, 3, 32, 32);
            case "resnet18-cifar" -> Experiment.graph(Networks.resnet18Cifar(2), 10, 3, 17, 19);
            case "resnet18" -> photos(Networks.resnet(18, 2));
            case "resnet34" -> photos(Networks.resnet(34, 2));
            case "resnet50" -> photos(Networks.resnet(50, 2));
            case "mobilenetv2" -> photos(Networks.mobilenetV2(0.1));
            case "two-towers" -> photos(Networks.twoTowers(Backbones.resnet(18, 2), Networks.TowerHead.LINEAR));
            case "two-towers-hidden" -> photos(Networks.twoTowers(Backbones.resnet(50, 2), Networks.TowerHead.HIDDEN));
            case "two-towers-deep" -> photos(Networks.twoTowers(Backbones.resnet(50, 2), Networks.TowerHead.DEEP));
            case "rawnet" -> Experiment.graph(Networks.rawnet(2 * 2187, 8), 10);
            case "speednet" -> Experiment.graph(Networks.speednet(2), 10, 3, 25, 26);
            case "mlp" -> Experiment.graph(Networks.mlp(9, 7), 10, 11);
            case "unet" -> GeneralCases.graph("unet");
            case "minilm", "bert-base" -> GeneralCases.graph("bert");
            case "table" -> GeneralCases.graph("table");
            case "vit-base" -> GeneralCases.graph("vit");
            default -> throw new IllegalArgumentException("there is no narrowed " + name);
        };
    }

    /** Any network above, by its method's name or its name in the zoo. */
    public static Graph named(String name) {
        return switch (name) {
            case "smooth" -> smooth();
            case "awkward" -> awkward();
            case "sequences" -> sequences();
            case "groups" -> groups();
            case "tiny" -> tiny();
            default -> narrow(name);
        };
    }

    /** Five halvings leave 2 x 1 of these. */
    private static Graph photos(Network network) {
        return Experiment.graph(network, 10, 3, 33, 18);
    }
}
