package io.ringfire.nn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.NetworkSummary;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.train.Trainer;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NetworkTest {
    private static String stored() throws IOException {
        return stored(1);
    }

    private static String stored(int version) throws IOException {
        try (InputStream in = NetworkTest.class.getResourceAsStream("/formats/network-v" + version + ".json")) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "lenet, 62006",
        "resnet9, 6573120",
        "resnet18-cifar, 11173962",
        "resnet18, 11181642",
        "resnet34, 21289802",
        "resnet50, 23528522",
        "mobilenetv2, 2236682",
        "two-towers, 22363274",
        "two-towers-hidden, 51223690",
        "two-towers-deep, 51744394",
        "rawnet, 6800906",
        "mlp, 402250",
        "unet, 7763338",
        "vit-base, 85806346",
        "minilm, 22717066",
        "bert-base, 109489930"
    })
    void theZooRoundTripsAndHasPyTorchsParameterCounts(String name, int count) {
        Network network = Networks.named(name);
        assertThat(Network.fromJson(network.toJson())).isEqualTo(network);
        assertThat((network.inputNames().contains("tokens")
                                ? Experiment.graph(network, 10, 8)
                                : Experiment.graph(network, 10, 3, 32, 32))
                        .parameters().stream()
                                .filter(parameter -> parameter.kind() == Parameter.Kind.WEIGHT)
                                .mapToInt(parameter -> parameter.shape().elements())
                                .sum())
                .isEqualTo(count);
    }

    @Test
    void theTestNetworksRoundTrip() {
        for (String name : List.of("smooth", "awkward", "sequences", "groups")) {
            Graph graph = TestNetworks.named(name);
            assertThat(GraphJson.read(GraphJson.write(graph), "it")).isEqualTo(graph);
        }
    }

    @Test
    void theTwoVersionsHoldEveryOp() throws IOException {
        Graph graph = Experiment.graph(Network.fromJson(stored()), 5, 3, 8, 8);
        Network second = Network.fromJson(stored(2));
        assertThat(second.toJson()).isEqualTo(stored(2));
        assertThat(Stream.of(graph, Internals.graph(second))
                        .flatMap(each -> each.nodes().stream())
                        .<Class<?>>map(node -> node.op().getClass())
                        .distinct())
                .containsExactlyInAnyOrderElementsOf(GraphJson.OPS.values());
        assertThat(graph.shape("joined")).isEqualTo(Shape.of(7));
    }

    @Test
    void versionOneOpensWhole() throws IOException {
        Block twice = Layers.sequential(
                Layers.conv2d(3, 3, 1).padding(1, 0).bias(false).fanOutInit(), Layers.batchNorm(), Layers.gelu());
        Tensor image = Tensor.input("image");
        Tensor pooled = image.apply("t", twice)
                .apply("t", twice)
                .add("sum", image)
                .apply(
                        "p",
                        Layers.sequential(
                                Layers.maxPool2d(3, 2, 1),
                                Layers.globalAvgPool(),
                                Layers.flatten(),
                                Layers.scale(0.5)));
        Tensor heard = Tensor.input("audio", 2, 20)
                .apply(
                        "a",
                        Layers.sequential(
                                Layers.conv1d(4, 3).stride(2).dilation(2).groups(2),
                                Layers.leakyRelu(0.3),
                                Layers.avgPool1d(2),
                                Layers.slice(1, 1, -1),
                                Layers.reshape(2, -1),
                                Layers.gru(6).lastStep(),
                                Layers.dropout(0.25),
                                Layers.linear(4).normalInit(0.01),
                                Layers.l2Normalize()));
        Network network = Network.builder()
                .output("logits", pooled.apply("fc", Layers.linearToClasses()))
                .output("features", pooled.concatenate("joined", 0, heard))
                .share("t")
                .build();
        assertThat(Network.fromJson(stored())).isEqualTo(network.freeze("t.1"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            "version": 1   | "version": 3    | has format version 3, but this Ringfire reads up to 2
            "channels": 3  | "chanels": 3    | layer 't.0': unknown field "chanels"
            "channels": 3  | "channels": 2.5 | "channels" is 2.5, which is not a whole number
            "channels": 3  | "channels": 0   | a convolution needs 1 or more channels
            "op": "scale"  | "op": "scael"   | layer 'p.3' has the unknown op "scael"
            "GELU"         | "SWISH"         | "kind" is "SWISH", which is not one of
            "bias": false, | ``              | the field "bias" is missing
            ["p.2"]        | ["p.9"]         | 'p.3' reads 'p.9', which is no layer
            ["p.2"]        | ["fc"]          | 'p.3' reads 'fc', which depends on it: a network cannot have a cycle
            ["p.2"]        | ["p.3"]         | 'p.3' reads 'p.3', which depends on it
            ["p.2"]        | ["a.8"]         | 'p.3' reads 'a.8', which must come before it
            ["p.2"]        | []              | layer 'p.3' cannot take 0 inputs
            "groups": 2    | "groups": 3     | layer 'a.0': a convolution's 4 channels cannot be cut into 3 equal groups
            "groups": 2    | "groups": 4     | layer 'a.0' cannot take [2, 20] from 'audio': 2 channels cannot be cut
            "end": -1      | "end": 5        | layer 'a.3' cannot take [4, 4] from 'a.2': the range 1:5 is empty or leaves
            "axis": 1      | "axis": 2       | layer 'a.3' cannot take [4, 4] from 'a.2': there is no axis 2
            [2, -1]        | [3, -1]         | layer 'a.4' cannot take [4, 2] from 'a.3': 8 elements do not fill [3, -1]
            [2, -1]        | [-1]            | layer 'a.5' cannot take [8] from 'a.4': it needs [channels, length]
            [2, -1]        | []              | layer 'a.4': a reshape needs 1 to 5 sizes
            0.25           | 1               | layer 'a.6': dropout's probability must be at least 0 and below 1
            "layers": [    | "layers": [,    | is not valid JSON at line
            """)
    void aMistakeInTheJsonIsNamed(String good, String bad, String message) throws IOException {
        String json = stored();
        assertThat(json).contains(good);
        assertThatThrownBy(() -> Network.fromJson(json.replace(good, bad)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    @Test
    void shapesAreCheckedAsTheNetworkIsBuilt() {
        Tensor x =
                Tensor.input("image", 3, 8, 8).apply("conv", Layers.conv2d(4, 3).stride(2));
        assertThat(x.shape()).contains(List.of(4, 3, 3));
        assertThatThrownBy(() -> x.apply("fc", Layers.linear(2)))
                .hasMessage(
                        "layer 'fc' cannot take [4, 3, 3] from 'conv': it needs a vector; put a flatten layer before it");
        assertThatThrownBy(() -> x.apply("pool", Layers.maxPool2d(4)))
                .hasMessageContaining("a window of 4 does not fit an axis of 3");
        assertThatThrownBy(() -> x.add("sum", Tensor.input("other", 2, 3, 3)))
                .hasMessageContaining("[4, 3, 3] from 'conv' and [2, 3, 3] from 'other'");
        assertThatThrownBy(() -> x.concatenate("pair", 1, Tensor.input("other", 2, 3, 3)))
                .hasMessageContainingAll("layer 'pair'", "may differ only on axis 1");
        assertThatThrownBy(() -> x.concatenate("pair", 0, Tensor.input("other", 2, 3)))
                .hasMessageContainingAll("layer 'pair'", "[2, 3] from 'other'");
        assertThatThrownBy(() -> x.apply("wide", Layers.conv2d(4, 2).dilation(3)))
                .hasMessageContainingAll("layer 'wide'", "a window of 4 does not fit an axis of 3");
        assertThatThrownBy(() -> Tensor.input("long", 1, 5000).apply("memory", Layers.gru(2)))
                .hasMessageContainingAll("layer 'memory'", "at most 4096 steps");
    }

    @Test
    void shapesLeftToTheDataAreCheckedWhenItComes() {
        assertThatThrownBy(() -> Experiment.graph(Networks.resnet9(), 10, 3, 16, 16))
                .hasMessageContaining("layer '9' cannot take [512, 2, 2]");
        Graph fixed = Internals.graph(Network.of(Tensor.input("x", 4).apply("fc", Layers.linear(2))));
        assertThatThrownBy(() -> fixed.complete(Map.of("x", Shape.of(5)), 2))
                .hasMessageContaining("has shape [4] but the data has [5]");
    }

    @Test
    void aRepeatedNameSharesWeightsOnlyWhenAsked() {
        Tensor x = Tensor.input("x", 4).apply("fc", Layers.linear(3)).apply("fc", Layers.linear(3));
        assertThatThrownBy(() -> Network.of(x)).hasMessageContaining("two layers are named 'fc'");
        assertThatThrownBy(() -> Network.builder().output("y", x).share("fc").build())
                .hasMessageContaining("the shared layer 'fc' cannot take both");
        assertThatThrownBy(() -> Networks.lenet().freeze("conv")).hasMessageContaining("cannot freeze 'conv'");
    }

    @Test
    void theSummaryListsLayersShapesParametersAndMemory() {
        Block same = Layers.linear(40);
        Network network = Network.builder()
                .output(
                        "y",
                        Tensor.input("x")
                                .apply(
                                        "body",
                                        Layers.sequential(
                                                Layers.conv1d(4, 3),
                                                Layers.batchNorm(),
                                                Layers.maxPool1d(2),
                                                Layers.flatten()))
                                .apply("twice", same)
                                .apply("bend", Layers.relu6())
                                .apply("twice", same)
                                .apply("head", Layers.linearToClasses()))
                .share("twice")
                .build()
                .freeze("body.0");
        assertThat(network.summary())
                .containsPattern("head +linear +\\?")
                .contains("Sizes marked ? come from the data");
        assertThat(network.withInput("x", 2, 22).withClasses(3).summary(5000)).isEqualTo("""
                Layer    Kind        Output   Parameters
                x        input       [2, 22]
                body.0   conv1d      [4, 20]          28  frozen
                body.1   batch_norm  [4, 20]           8
                body.2   max pool1d  [4, 10]
                body.3   flatten     [40]
                twice    linear      [40]          1,640
                bend     relu6       [40]
                twice#2  linear      [40]
                head     linear      [3]             123
                1,799 parameters, of which 28 are frozen.
                A training step on 5000 rows, with momentum, plans 5.9 MiB in fp32 or 4.6 MiB in bf16.
                """);
    }

    @Test
    void theSummarysMemoryIsWhatATrainerHoldsBesideItsRows() {
        Experiment experiment = new Experiment(TestNetworks.narrow("lenet"), 64, 64);
        experiment.optimizer = Recipe.plain().optimizer();
        try (Trainer trainer = experiment.trainer(
                new RankContext(new ReferenceBackend(), Precision.FP32, Collectives.ALONE, RankControl.NONE))) {
            // Its plan has room for one row, of pixels and a label.
            assertThat(NetworkSummary.of(experiment.graph, 64).memory())
                    .containsEntry(Precision.FP32, trainer.memoryBytes() - trainer.rowBytes() + 3 * 20 * 20 + 4);
        }
    }
}
