package io.ringfire.internal.testing;

import static io.ringfire.nn.Layers.attention;
import static io.ringfire.nn.Layers.avgPool2d;
import static io.ringfire.nn.Layers.conv2d;
import static io.ringfire.nn.Layers.conv2dToClasses;
import static io.ringfire.nn.Layers.convTranspose2d;
import static io.ringfire.nn.Layers.embedding;
import static io.ringfire.nn.Layers.groupNorm;
import static io.ringfire.nn.Layers.layerNorm;
import static io.ringfire.nn.Layers.linear;
import static io.ringfire.nn.Layers.linearToClasses;
import static io.ringfire.nn.Layers.lstm;
import static io.ringfire.nn.Layers.rmsNorm;
import static io.ringfire.nn.Layers.sequential;
import static io.ringfire.nn.Layers.upsampleBilinear;
import static io.ringfire.nn.Layers.upsampleNearest;
import static io.ringfire.nn.Layers.zeroPad2d;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.TableField;
import io.ringfire.internal.graph.TableField.Part;
import io.ringfire.internal.graph.TableOp;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.ReplacedLoss;
import io.ringfire.nn.Block;
import io.ringfire.nn.Loss;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Tensor;
import java.util.List;

/** The U-Net, the transformers, their layers and the losses, each with a twin in bench/make_general_fixtures.py. */
public final class GeneralCases {
    private static final int IGNORED = 255;
    private static final double[] CLASS_WEIGHTS = {0.5, 2, 0, 1, 3, 0.25};

    /** A layer that Ringfire lacks, from the public API alone. */
    public static final Block SWIGLU = (name, x) -> {
        Tensor gate = x.apply(name + ".gate", linear(7));
        return gate.times(gate.sigmoid()).times(x.apply(name + ".value", linear(7)));
    };

    /** And a loss. */
    public static final Loss FOCAL = Loss.of((logits, label) -> {
        Tensor entropy = logits.crossEntropy(label);
        return entropy.times(entropy.times(-1).exp().minus(1).pow(2));
    });

    private GeneralCases() {}

    public static List<String> names() {
        return List.of(
                "unet",
                "pixels",
                "bert",
                "vit",
                "tokens",
                "table",
                "two-outputs",
                "focal",
                "class-weights",
                "multilabel",
                "positive-weights",
                "soft-labels");
    }

    /** Each passes through JSON. */
    public static Graph graph(String name) {
        return switch (name) {
            case "unet" -> complete(Networks.unet(1), 3, 16, 32);
            case "pixels" -> complete(pixels(), 3, 6, 6);
            case "bert" -> complete(Networks.bert(40, 8, 2, 2, 0), 7);
            case "vit" -> complete(Networks.vit(8, 4, 8, 2, 2));
            case "tokens" -> complete(tokens(), 5);
            case "table" -> table(Networks.table(3, 5));
            case "two-outputs" -> complete(twoOutputs(), 4);
            default -> TestNetworks.tiny();
        };
    }

    public static Graph table(Network network) {
        List<TableField> fields = List.of(
                new TableField("age", Part.NUMBER, List.of(1.0, 2.0, 5.0, 9.0), List.of()),
                new TableField("day", Part.TIME, List.of(0.0, 86_400.0), List.of()),
                new TableField("town", Part.CATEGORY, List.of(), List.of("Bath", "York")),
                new TableField("day", Part.MONTH, List.of(), List.of("1")));
        return complete(
                Network.fromJson(Json.write(GraphJson.write(TableOp.withFields(Internals.graph(network), fields)))), 4);
    }

    private static Graph complete(Network network, int... input) {
        return Experiment.graph(Network.fromJson(network.toJson()), 3, input);
    }

    static Objective objective(String name) {
        Objective classes = new Objective.Classes(0, 0);
        Objective labels = new Objective.Multilabel(0);
        return switch (name) {
            case "unet", "tokens" -> new Objective.Positions(0.1, IGNORED);
            case "pixels" ->
                custom(
                        new Objective.Positions(0, IGNORED),
                        Loss.crossEntropy(0.5, 2, 3).plus(0.5, Loss.dice()));
            case "two-outputs" ->
                custom(
                        classes,
                        Loss.crossEntropy()
                                .plus(
                                        0.3,
                                        Loss.of((logits, label) -> Loss.networkValue("copy")
                                                .minus(Loss.networkValue("features"))
                                                .pow(2))));
            case "table" -> new ReplacedLoss.Ensemble(classes);
            case "focal" -> custom(classes, FOCAL);
            case "class-weights" -> custom(classes, Loss.crossEntropy(CLASS_WEIGHTS));
            case "multilabel" -> labels;
            case "positive-weights" -> custom(labels, Loss.binaryCrossEntropy(CLASS_WEIGHTS));
            case "soft-labels" -> custom(labels, Loss.crossEntropy(CLASS_WEIGHTS));
            default -> classes;
        };
    }

    private static Objective custom(Objective task, Loss loss) {
        return new ReplacedLoss.Custom(task, Internals.graph(Loss.fromJson(loss.toJson())));
    }

    private static Network pixels() {
        Tensor x = Tensor.input("image")
                .apply("up", convTranspose2d(6, 3, 2, 1))
                .apply("norm", groupNorm(2))
                .tanh()
                .apply("pad", zeroPad2d(1, 0, 0, 1))
                .apply("down", conv2d(5, 4).stride(4));
        return Network.of(x.apply("fine", upsampleBilinear(2))
                .plus(x.apply("coarse", sequential(avgPool2d(3), upsampleNearest(6))))
                .apply("head", conv2dToClasses()));
    }

    private static Network tokens() {
        Tensor ids = Tensor.ids("tokens");
        return Network.of(ids.apply("embedding", embedding(40, 6))
                .apply("rms", rmsNorm(1e-6))
                .apply("attention", attention(6, 3).causal().mask(ids))
                .apply("swiglu", SWIGLU)
                .permute(1, 0)
                .apply("lstm", lstm(6))
                .permute(1, 0)
                .apply("norm", layerNorm())
                .softmax(-1)
                .apply("head", linearToClasses()));
    }

    private static Network twoOutputs() {
        Tensor code = Tensor.input("features").apply("encoder", linear(3)).tanh();
        return Network.builder()
                .output("logits", code.apply("head", linear(6)))
                .output("copy", code.apply("decoder", linear(4)))
                .build();
    }
}
