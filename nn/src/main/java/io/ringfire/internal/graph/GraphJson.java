package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.common.MayBeAbsent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The stored form of a network. */
public final class GraphJson {
    private static final String FORMAT = "ringfire-network";
    private static final int VERSION = 2;
    private static final int MAX_NODES = 100_000;

    private static final Map<String, Class<? extends Op>> OF_VERSION_1 = Map.ofEntries(
            Map.entry("input", InputOp.class),
            Map.entry("conv2d", ConvolutionOp.class),
            Map.entry("conv1d", Convolution1dOp.class),
            Map.entry("linear", LinearOp.class),
            Map.entry("gru", GruOp.class),
            Map.entry("batch_norm", BatchNormOp.class),
            Map.entry("l2_normalize", L2NormalizeOp.class),
            Map.entry("activation", ActivationOp.class),
            Map.entry("leaky_relu", LeakyReluOp.class),
            Map.entry("dropout", DropoutOp.class),
            Map.entry("scale", ScaleOp.class),
            Map.entry("combine", CombineOp.class),
            Map.entry("pool2d", PoolOp.class),
            Map.entry("pool1d", Pool1dOp.class),
            Map.entry("global_pool", GlobalPoolOp.class),
            Map.entry("flatten", FlattenOp.class),
            Map.entry("reshape", ReshapeOp.class),
            Map.entry("slice", SliceOp.class),
            Map.entry("concatenate", ConcatenateOp.class));

    public static final Map<String, Class<? extends Op>> OPS = withFirst(Map.ofEntries(
            Map.entry("parameter", ParameterOp.class),
            Map.entry("constant", ConstantOp.class),
            Map.entry("iota", IotaOp.class),
            Map.entry("positions", PositionsOp.class),
            Map.entry("pointwise", PointwiseOp.class),
            Map.entry("stop_gradient", StopGradientOp.class),
            Map.entry("permute", PermuteOp.class),
            Map.entry("pad", PadOp.class),
            Map.entry("reduce", ReduceOp.class),
            Map.entry("matmul", MatmulOp.class),
            Map.entry("take", TakeOp.class),
            Map.entry("conv_transpose2d", TransposedConvolutionOp.class),
            Map.entry("lstm", LstmOp.class),
            Map.entry("table", TableOp.class),
            Map.entry("sparse_linear", SparseLinearOp.class),
            Map.entry("class_shares", ClassSharesOp.class),
            Map.entry("pixel_classes", PixelClassesOp.class),
            Map.entry("embedding", EmbeddingOp.class),
            Map.entry("softmax", SoftmaxOp.class),
            Map.entry("norm", LayerNormOp.class),
            Map.entry("group_norm", GroupNormOp.class),
            Map.entry("upsample", UpsampleOp.class),
            Map.entry("attention", AttentionOp.class),
            Map.entry("cross_entropy", CrossEntropyOp.class)));

    private record Document(
            String format,
            int version,
            List<ObjectNode> layers,
            Map<String, String> outputs,
            @MayBeAbsent @Nullable String trained,
            @MayBeAbsent @Nullable List<String> cutAfter,
            @MayBeAbsent @Nullable TestTimeAugmentation testTimeAugmentation) {}

    private record Layer(
            String name,
            String op,
            @MayBeAbsent @Nullable List<String> inputs,
            @MayBeAbsent @Nullable ObjectNode settings,
            @MayBeAbsent @Nullable String shares,
            @MayBeAbsent boolean frozen) {}

    private GraphJson() {}

    private static Map<String, Class<? extends Op>> withFirst(Map<String, Class<? extends Op>> later) {
        Map<String, Class<? extends Op>> all = new TreeMap<>(OF_VERSION_1);
        all.putAll(later);
        return Collections.unmodifiableMap(all);
    }

    /** The lowest version that can hold the network. A run's identity has a digest of this text, which therefore must not change. */
    private static int version(Graph graph) {
        return graph.nodes().stream()
                        .allMatch(node ->
                                OF_VERSION_1.containsValue(node.op().getClass()) && !graph.holdsIds(node.name()))
                ? 1
                : VERSION;
    }

    /** An op's name for people, such as "relu" or "max pool2d". */
    public static String describe(Op op) {
        JsonNode kind = Json.toTree(op).get("kind");
        if (kind == null) {
            return nameOf(op);
        }
        boolean alone = op instanceof ActivationOp
                || op instanceof CombineOp
                || op instanceof PointwiseOp
                || op instanceof ReduceOp;
        return kind.asText().toLowerCase(Locale.ROOT) + (alone ? "" : " " + nameOf(op));
    }

    public static ObjectNode write(Graph graph) {
        List<ObjectNode> layers = graph.nodes().stream()
                .map(node -> Json.toTree(new Layer(
                        node.name(),
                        nameOf(node.op()),
                        node.inputs(),
                        Json.toTree(node.op()),
                        node.layer().equals(node.name()) ? null : node.layer(),
                        node.frozen())))
                .toList();
        String trained =
                graph.outputs().size() > 1 ? graph.outputs().keySet().iterator().next() : null;
        return Json.toTree(new Document(
                FORMAT,
                version(graph),
                layers,
                graph.outputs(),
                trained,
                graph.cuts().isEmpty() ? null : graph.cuts(),
                graph.views().equals(TestTimeAugmentation.NONE) ? null : graph.views()));
    }

    /** {@code what} names the document in messages. */
    public static Graph read(ObjectNode tree, String what) {
        Json.requireFormat(tree, FORMAT, VERSION, what);
        Document document = Json.read(tree, Document.class, what);
        require(document.layers().size() <= MAX_NODES, "%s has more than %d layers", what, MAX_NODES);
        try {
            List<Node> nodes = new ArrayList<>();
            for (ObjectNode entry : document.layers()) {
                nodes.add(node(Json.read(entry, Layer.class, "layer " + (nodes.size() + 1))));
            }
            return new Graph(
                    nodes,
                    trainedFirst(document),
                    Objects.requireNonNullElse(document.cutAfter(), List.of()),
                    Objects.requireNonNullElse(document.testTimeAugmentation(), TestTimeAugmentation.NONE));
        } catch (BadInputException e) {
            throw new BadInputException(what + ": " + e.getMessage(), e);
        }
    }

    /** The order of an object's keys cannot say which, since tools that sort them would change it. */
    private static Map<String, String> trainedFirst(Document document) {
        Map<String, String> outputs = document.outputs();
        String trained = document.trained();
        require(
                trained == null ? outputs.size() <= 1 : outputs.containsKey(trained),
                "\"trained\" must name the one of the outputs %s that is trained",
                outputs.keySet());
        Map<String, String> ordered = new LinkedHashMap<>();
        if (trained != null) {
            // Holds its place.
            ordered.put(trained, "");
        }
        ordered.putAll(outputs);
        return ordered;
    }

    private static Node node(Layer layer) {
        Class<? extends Op> type = OPS.get(layer.op());
        if (type == null) {
            throw new BadInputException("layer '" + layer.name() + "' has the unknown op \"" + layer.op()
                    + "\"; the ops are " + OPS.keySet());
        }
        List<String> inputs = Objects.requireNonNullElse(layer.inputs(), List.of());
        Op op = Json.read(
                Objects.requireNonNullElse(layer.settings(), Json.toTree(Map.of())),
                type,
                "layer '" + layer.name() + "'");
        return new Node(
                layer.name(), op, inputs, Objects.requireNonNullElse(layer.shares(), layer.name()), layer.frozen());
    }

    private static String nameOf(Op op) {
        return OPS.entrySet().stream()
                .filter(entry -> entry.getValue().isInstance(op))
                .findFirst()
                .orElseThrow()
                .getKey();
    }
}
