package io.ringfire.system;

import static io.ringfire.nn.Layers.avgPool1d;
import static io.ringfire.nn.Layers.avgPool2d;
import static io.ringfire.nn.Layers.batchNorm;
import static io.ringfire.nn.Layers.batchNormWithFrozenScale;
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
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.internal.access.Internals;
import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.cpu.CpuBackends;
import io.ringfire.internal.graph.ClassSharesOp;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.Op;
import io.ringfire.internal.graph.PrimitiveGraph;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.SparseLinearOp;
import io.ringfire.internal.graph.TableOp;
import io.ringfire.internal.onnx.OnnxExport;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.train.Scorer;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.TrainedNetwork;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Block;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Tensor;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each op, and the ready-made networks, in ONNX Runtime against Ringfire's own scoring. It starts no Spark. */
@Tag("python")
class OnnxNetworksTest {
    private static final int ROWS = 2;
    private static final int CLASSES = 10;
    private static final List<String> ZOO = List.of("lenet", "resnet9", "mobilenetv2", "two-towers", "rawnet");
    private static final Map<String, Tensor> OPS = ops();

    /** For each file, the values of its network's outputs. */
    private static final Map<String, List<double[][]>> WANTED = new HashMap<>();

    private static OnnxRuntime runtime;

    private static Map<String, Tensor> ops() {
        Tensor image = Tensor.input("x", 4, 9, 7);
        Tensor sequence = Tensor.input("x", 4, 11);
        Tensor vector = Tensor.input("x", 6);
        Map<String, Tensor> ops = new TreeMap<>();
        BiConsumer<String, Block> onImage = (name, block) -> ops.put(name + " of an image", image.apply("op", block));
        BiConsumer<String, Block> onSequence =
                (name, block) -> ops.put(name + " of a sequence", sequence.apply("op", block));
        BiConsumer<String, Block> onVector = (name, block) -> ops.put(name + " of a vector", vector.apply("op", block));
        BiConsumer<String, Block> onBoth = onImage.andThen(onSequence);
        BiConsumer<String, Block> onAll = onBoth.andThen(onVector);

        onImage.accept(
                "convolution",
                conv2d(6, 3, 2).stride(2, 1).padding(1, 2).dilation(1, 3).groups(2));
        onImage.accept("depthwise convolution", conv2d(4, 3).groups(4).bias(false));
        onSequence.accept(
                "convolution", conv1d(6, 3).stride(2).padding(1).dilation(2).groups(2));
        onImage.accept("convolution that starts as the identity", conv2d(5, 3).identityInit());
        onImage.accept("views", sequential(conv2d(32, 2).whitening(), batchNormWithFrozenScale(0.3, 0.1), gelu()));
        onVector.accept("linear", linear(5));
        onVector.accept("linear with no bias", linear(5).bias(false));
        onSequence.accept("gru", gru(5));
        onSequence.accept("last state of a gru", gru(5).lastStep());
        onAll.accept("batch norm", batchNorm(0.3, 0.1));
        onAll.accept("l2", l2Normalize());
        onVector.accept("l2 of next to nothing", sequential(scale(1e-13), l2Normalize()));
        onImage.accept("relu", relu());
        onImage.accept("relu6", sequential(scale(4), relu6()));
        onImage.accept("gelu", gelu());
        onImage.accept("sigmoid", sigmoid());
        onImage.accept("tanh", tanh());
        onImage.accept("leaky relu", leakyRelu(0.3));
        onImage.accept("dropout", dropout(0.5));
        onImage.accept("max pool", maxPool2d(3, 2, 1));
        onImage.accept("max pool with a remainder", maxPool2d(2));
        onImage.accept("average pool", avgPool2d(3, 2, 1));
        onSequence.accept("max pool", maxPool1d(3, 2, 1));
        onSequence.accept("average pool", avgPool1d(4, 3, 2));
        onBoth.accept("global max", globalMaxPool());
        onBoth.accept("global average", globalAvgPool());
        onAll.accept("flatten", flatten());
        onAll.accept("reshape", reshape(2, -1, 1));
        onAll.accept("slice of channels", slice(0, 1, -1));
        onBoth.accept("slice", slice(1, -5));
        onImage.accept("slice of columns", slice(2, 2, 5));
        onAll.accept("concatenated channels", (name, x) -> x.concatenate(name, 0, x.apply("a", tanh()), x));
        onBoth.accept("concatenation", (name, x) -> x.concatenate(name, 1, x.apply("a", slice(1, 2))));
        onImage.accept("transposed convolution", Layers.convTranspose2d(3, 3, 2, 1));
        onImage.accept(
                "upsampling",
                sequential(
                        Layers.upsampleBilinear(2),
                        Layers.zeroPad2d(1, 0, 2, 1),
                        Layers.upsampleNearest(2),
                        Layers.groupNorm(2)));
        onImage.accept("head of a segmenter", Layers.conv2dToClasses());
        onSequence.accept("lstm", Layers.lstm(5));
        onSequence.accept(
                "attention",
                (name, x) -> x.apply("rms", Layers.rmsNorm(0.1))
                        .apply(
                                name,
                                Layers.attention(6, 2)
                                        .causal()
                                        .mask(x.positions(0).reshape(-1)))
                        .apply("norm", Layers.layerNorm()));
        onSequence.accept(
                "embedding", (name, x) -> x.lessThan(0).plus(x.positions(0)).apply(name, Layers.embedding(5, 3)));
        onAll.accept(
                "functions",
                (name, x) -> x.sin()
                        .times(x.cos())
                        .erf()
                        .softplus()
                        .sqrt()
                        .log()
                        .exp()
                        .pow(x.tanh())
                        .where(x.lessThan(0.2), x.abs())
                        .minimum(1.5)
                        .dividedBy(3));
        onBoth.accept(
                "reductions",
                (name, x) -> x.max(0).plus(x.sum(1)).minus(x.mean()).detach().logSoftmax(-1));
        onSequence.accept(
                "products",
                (name, x) -> Tensor.parameter("row", 1, 1, 11)
                        .concatenate(name, 0, x)
                        .matmul(Tensor.parameter("matrix", 1, 11, 3))
                        .permute(1, 0)
                        .take(Tensor.constant(2, 0)));
        onVector.accept("cross-entropy", (name, x) -> x.crossEntropy(Tensor.constant(2)));
        ops.put("add", image.add("op", Tensor.input("y", 4, 9, 7)));
        ops.put("subtract", Tensor.input("y", 1, 9, 7).subtract("op", image));
        ops.put("multiply", sequence.multiply("op", Tensor.input("y", 4, 1)));
        ops.put("shared", sequence.apply("twice", gru(4)).apply("twice", gru(4)));
        ops.put(
                "names",
                Tensor.input("logits", 6)
                        .apply("probabilities", linear(6))
                        .add("größe 1", Tensor.input("probabilities.weight", 6)));
        return ops;
    }

    @BeforeAll
    static void exportAndRun(@TempDir Path folder) throws Exception {
        runtime = new OnnxRuntime(folder);
        for (String name : OPS.keySet()) {
            Graph graph = graphOf(name);
            export(name, graph, unlikeFresh(graph), new ReferenceBackend(), Precision.FP64);
        }
        for (String name : ZOO) {
            Graph graph = Experiment.graph(Networks.named(name), CLASSES, 3, side(name), side(name));
            Weights weights =
                    List.of("resnet9", "mobilenetv2").contains(name) ? afterOneStep(name) : Weights.fresh(graph, 0);
            export(name, graph, weights, CpuBackends.open(2), Precision.FP32);
        }
        runtime.run();
    }

    private static int side(String network) {
        return network.equals("lenet") || network.equals("resnet9") ? 32 : 64;
    }

    private static Graph graphOf(String op) {
        Tensor value = OPS.get(op);
        return Internals.graph(Network.builder()
                .output("flat", value.apply("flat", flatten()))
                .output("value", value)
                .share("twice")
                .build()
                .withClasses(3)
                .withTestTimeAugmentation(op.startsWith("views"), op.startsWith("views") ? 2 : 0));
    }

    /** Fresh batch norms are nearly the identity, which would hide a mix-up of their tensors. */
    private static Weights unlikeFresh(Graph graph) {
        Random random = new Random(3);
        Map<String, TensorData> tensors = new HashMap<>();
        Weights.fresh(graph, 0)
                .tensors()
                .forEach((name, fresh) -> tensors.put(
                        name,
                        TensorData.of(
                                fresh.type(),
                                fresh.shape(),
                                i -> name.endsWith("_var")
                                        ? random.nextDouble(0.5, 2)
                                        : random.nextDouble(-0.5, 0.5))));
        return new Weights(tensors);
    }

    /** With one batch's statistics, since with fresh ones some networks give all rows nearly the same answer. */
    private static Weights afterOneStep(String name) {
        Network eager = Network.fromJson(Networks.named(name).toJson().replace("\"momentum\": 0.1", "\"momentum\": 1"));
        Graph graph = Experiment.graph(eager, CLASSES, 3, side(name), side(name));
        Experiment experiment = new Experiment(graph, 4, 4);
        experiment.learningRate = 1e-4;
        experiment.bucketBytes = 1 << 24;
        return experiment.run(() -> CpuBackends.open(2), Precision.FP32, 1, 1).weights();
    }

    private static void export(String name, Graph graph, Weights weights, Backend backend, Precision precision)
            throws IOException {
        Random random = new Random(4);
        Map<String, Scaling> scaling = new HashMap<>();
        Map<String, double[]> rows = new HashMap<>();
        Map<String, DataType> types = new HashMap<>();
        Map<String, ByteBuffer> bytes = new HashMap<>();
        for (String input : graph.inputs()) {
            Shape shape = graph.shape(input);
            scaling.put(
                    input,
                    new Scaling(
                            random.doubles(shape.channels(), 110, 130).boxed().toList(),
                            random.doubles(shape.channels(), 60, 80).boxed().toList()));
            // The rows differ in brightness and contrast, as pooling would make plain noise alike.
            rows.put(
                    input,
                    IntStream.range(0, ROWS * shape.elements())
                            .mapToDouble(i -> i < shape.elements() ? random.nextInt(256) : random.nextInt(60, 140))
                            .toArray());
            types.put(input, DataType.F32);
            bytes.put(input, DataType.F32.encode(rows.get(input)));
        }
        TrainedNetwork trained = new TrainedNetwork(graph, weights, scaling);
        try (backend;
                Scorer scorer =
                        new Scorer(trained, List.copyOf(graph.outputs().values()), types, ROWS, backend, precision)) {
            WANTED.put(name, scorer.scoreAll(bytes, ROWS));
        }
        try (OutputStream out = Files.newOutputStream(runtime.add(name, rows))) {
            OnnxExport.classifier(trained, false).write(Map.of(), out);
        }
    }

    static Set<String> opNames() {
        return OPS.keySet();
    }

    static List<String> zoo() {
        return ZOO;
    }

    @Test
    void theCasesHaveEveryOpAndEveryKindOfIt() throws ReflectiveOperationException {
        List<Op> used = new ArrayList<>();
        for (String name : OPS.keySet()) {
            Graph graph = graphOf(name);
            PrimitiveGraph primitives = new PrimitiveGraph(graph);
            graph.nodes().forEach(node -> used.add(node.op()));
            graph.nodes().forEach(node -> primitives.layer(node.name()).terms().forEach(term -> used.add(term.op())));
        }
        // No public method makes these, except the layers for tables and sparse vectors, which TablesTest exports.
        List<Object> absent =
                List.of(ClassSharesOp.class, TableOp.class, SparseLinearOp.class, Fn.IS_FINITE, Fn.GELU_SLOPE);
        for (Class<?> type : GraphJson.OPS.values().stream()
                .filter(op -> !absent.contains(op))
                .toList()) {
            List<Op> uses = used.stream().filter(type::isInstance).toList();
            assertThat(uses).as("the uses of %s", type).isNotEmpty();
            for (RecordComponent component : type.getRecordComponents()) {
                if (component.getType().isEnum()) {
                    Set<Object> kinds = new HashSet<>();
                    for (Op op : uses) {
                        kinds.add(component.getAccessor().invoke(op));
                    }
                    kinds.remove(null);
                    assertThat(kinds)
                            .containsExactlyInAnyOrderElementsOf(
                                    Stream.of(component.getType().getEnumConstants())
                                            .filter(kind -> !absent.contains(kind))
                                            .toList());
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("opNames")
    void anOpGivesTheReferencesValuesInItsShape(String name) {
        runtime.assertGives(name, "value", WANTED.get(name).get(1), 1e-5);
        assertThat(runtime.result(name).get("sizes").get("value").toString().replace(",", ", "))
                .isEqualTo(graphOf(name)
                        .shape(graphOf(name).outputs().get("value"))
                        .toString());
    }

    @Test
    void aSharedLayersWeightsAreStoredOnce() {
        assertThat(runtime.result("shared").get("constants"))
                .extracting(JsonNode::asText)
                .filteredOn(name -> name.startsWith("twice."))
                .containsExactly("twice.W", "twice.R", "twice.B");
    }

    @Test
    void anInputKeepsItsNameAndAnOutputGivesWay() {
        assertThat(runtime.result("names").get("shapes").fieldNames())
                .toIterable()
                .containsExactly("logits", "probabilities.weight", "probabilities", "logits_2", "value");
    }

    @ParameterizedTest
    @MethodSource("zoo")
    void aReadyMadeNetworkGivesTheSameProbabilities(String name) {
        double[][] logits = WANTED.get(name).get(0);
        double[][] probabilities = Arrays.stream(logits)
                .map(row -> {
                    double sum = Arrays.stream(row).map(Math::exp).sum();
                    return Arrays.stream(row)
                            .map(logit -> Math.exp(logit) / sum)
                            .toArray();
                })
                .toArray(double[][]::new);
        runtime.assertGives(name, "probabilities", probabilities, 1e-5);
        runtime.assertGives(name, "logits", logits, 1e-4);
    }
}
