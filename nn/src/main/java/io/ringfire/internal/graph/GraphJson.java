package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.common.MayBeAbsent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The stored form of a network. */
public final class GraphJson {
    private static final String FORMAT = "ringfire-network";
    private static final int VERSION = 1;
    private static final int MAX_NODES = 100_000;

    static final Map<String, Class<? extends Op>> OPS = new TreeMap<>(Map.ofEntries(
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
            Map.entry("concatenate", ConcatenateOp.class)));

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
                VERSION,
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

    public static String nameOf(Op op) {
        return OPS.entrySet().stream()
                .filter(entry -> entry.getValue().isInstance(op))
                .findFirst()
                .orElseThrow()
                .getKey();
    }
}
