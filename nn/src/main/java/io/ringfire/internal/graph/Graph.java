package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable network: its nodes in topological order, and its named outputs. The first output is trained. The
 * constructor checks all shapes that are already known.
 */
public final class Graph implements Serializable {
    /** The name of the output, [members, values], of a network that is an ensemble. Its first output is their mean. */
    public static final String MEMBERS = "members";

    private final Map<String, Node> nodes = new LinkedHashMap<>();
    private final Map<String, String> outputs;
    private final List<String> cuts;
    private final TestTimeAugmentation views;
    private final Map<String, Shape> shapes = new HashMap<>();
    private final Map<String, List<Parameter>> parameters = new HashMap<>();

    /** The nodes besides the first output's that the loss reads. It is no part of the stored form. */
    private List<String> alsoTrained = List.of();

    /** {@code outputs} maps each output's name to its node's. */
    public Graph(List<Node> order, Map<String, String> outputs) {
        this(order, outputs, List.of(), TestTimeAugmentation.NONE);
    }

    /** {@code cuts} are the layers after which {@link Cuts} prefers to cut. */
    public Graph(List<Node> order, Map<String, String> outputs, List<String> cuts, TestTimeAugmentation views) {
        this.views = views;
        require(cuts.stream().allMatch(Objects::nonNull), "a cut names no layer");
        this.cuts = List.copyOf(cuts);
        this.outputs = Collections.unmodifiableMap(new LinkedHashMap<>(outputs));
        for (Node node : order) {
            for (String input : node.inputs()) {
                if (!nodes.containsKey(input)) {
                    throw new BadInputException(
                            "layer '" + node.name() + "' reads '" + input + "', " + whyNotBefore(order, node, input));
                }
            }
            require(nodes.put(node.name(), node) == null, "two layers are named '%s'", node.name());
            if (node.op().isComplete() && shapes.keySet().containsAll(node.inputs())) {
                shapes.put(node.name(), Node.outputShape(node.name(), node.op(), node.inputs(), inputShapes(node)));
                parameters.put(node.name(), node.op().parameters(node.layer(), inputShapes(node)));
            }
        }
        require(!outputs.isEmpty(), "a network needs an output");
        outputs.forEach((name, node) ->
                require(nodes.containsKey(node), "the output '%s' names '%s', which is no layer", name, node));
        checkSharing();
        cuts.forEach(this::resolve);
        order.stream()
                .filter(node -> ConvolutionOp.whitens(node.op()))
                .forEach(node -> require(
                        inputs().containsAll(node.inputs()),
                        "layer '%s' whitens, so it must read an input and not %s",
                        node.name(),
                        node.inputs()));
        if (shapes.keySet().containsAll(inputs())) {
            views.requireFit(inputs().stream().map(this::shape).toList());
        }
    }

    private static String whyNotBefore(List<Node> order, Node reader, String input) {
        Map<String, List<String>> reads = new HashMap<>();
        order.forEach(node -> reads.put(node.name(), node.inputs()));
        if (!reads.containsKey(input)) {
            return "which is no layer";
        }
        Set<String> upstream = new HashSet<>();
        Deque<String> open = new ArrayDeque<>(List.of(input));
        while (!open.isEmpty()) {
            String name = open.pop();
            if (upstream.add(name)) {
                open.addAll(reads.getOrDefault(name, List.of()));
            }
        }
        return upstream.contains(reader.name())
                ? "which depends on it: a network cannot have a cycle"
                : "which must come before it";
    }

    private void checkSharing() {
        Map<String, Node> firstUse = new HashMap<>();
        for (Node node : nodes.values()) {
            Node first = firstUse.computeIfAbsent(node.layer(), layer -> node);
            require(
                    first.op().equals(node.op()) && first.frozen() == node.frozen(),
                    "the uses of the shared layer '%s' differ: %s and %s",
                    node.layer(),
                    first.op(),
                    node.op());
            if (shapes.containsKey(first.name()) && shapes.containsKey(node.name())) {
                require(
                        parameters(first).equals(parameters(node)),
                        "the shared layer '%s' cannot take both %s and %s",
                        node.layer(),
                        inputShapes(first),
                        inputShapes(node));
            }
        }
    }

    public List<Node> nodes() {
        return List.copyOf(nodes.values());
    }

    public Map<String, String> outputs() {
        return outputs;
    }

    public List<String> cuts() {
        return cuts;
    }

    public TestTimeAugmentation views() {
        return views;
    }

    public Graph withViews(TestTimeAugmentation others) {
        return new Graph(nodes(), outputs, cuts, others);
    }

    /** Whether an input holds ids. */
    public boolean holdsIds(String input) {
        return requireNonNull(nodes.get(input)).op() instanceof InputOp op && op.ids();
    }

    /** The size of the first axis of the inputs that hold ids; 0 if there are none, or if they differ. */
    public int length() {
        List<Integer> lengths = inputs().stream()
                .filter(this::holdsIds)
                .map(input -> shape(input).size(0))
                .distinct()
                .toList();
        return lengths.size() == 1 ? lengths.get(0) : 0;
    }

    /** The same network for rows of ids of another length. Throws if a layer cannot take those. */
    public Graph withLength(int length) {
        return replacing(node -> holdsIds(node.name())
                        ? node.with(new InputOp(shape(node.name()).with(0, length), true))
                        : node)
                .withLossInputs(alsoTrained);
    }

    /** Whether a node has a weight that follows its gradient. */
    public boolean learns(Node node) {
        return !node.frozen()
                && parameters(node).stream().anyMatch(parameter -> parameter.kind() == Parameter.Kind.WEIGHT);
    }

    /** The node of the first output. */
    public String trainedOutput() {
        return outputs.values().iterator().next();
    }

    /** The nodes that the loss reads, the first output's first. */
    public List<String> lossInputs() {
        return Stream.concat(Stream.of(trainedOutput()), alsoTrained.stream())
                .distinct()
                .toList();
    }

    /** For a loss that reads those layers, outputs or inputs too. */
    public Graph withLossInputs(List<String> names) {
        Graph copy = withViews(views);
        copy.alsoTrained = names.stream().map(this::resolve).toList();
        return copy;
    }

    public List<String> inputs() {
        return nodes.values().stream()
                .filter(node -> node.op() instanceof InputOp)
                .map(Node::name)
                .toList();
    }

    /** The shapes of the inputs that are images: [channels, height, width]. */
    public List<Shape> imageShapes() {
        return inputs().stream()
                .map(this::shape)
                .filter(shape -> shape.rank() == 3)
                .toList();
    }

    /** A node's shape, unless it still depends on the data. */
    public Optional<Shape> knownShape(String node) {
        return Optional.ofNullable(shapes.get(node));
    }

    public Shape shape(String node) {
        return knownShape(node).orElseThrow(() -> new IllegalStateException("'" + node + "' has no shape yet"));
    }

    public List<Shape> inputShapes(Node node) {
        return node.inputs().stream().map(this::shape).toList();
    }

    public List<Parameter> parameters(Node node) {
        shape(node.name());
        return parameters.getOrDefault(node.name(), List.of());
    }

    /** Every kept tensor once, in the order of first use. */
    public List<Parameter> parameters() {
        return nodes.values().stream()
                .flatMap(node -> parameters(node).stream())
                .distinct()
                .toList();
    }

    /** The nodes whose weights training may change: those that lead to the trained output and are not frozen. */
    public List<Node> learning() {
        return upTo(lossInputs()).stream().filter(node -> !node.frozen()).toList();
    }

    /** The nodes that the targets depend on, the targets included, in running order. */
    public List<Node> upTo(Collection<String> targets) {
        Set<String> needed = new HashSet<>(targets);
        List<Node> all = nodes();
        for (int i = all.size() - 1; i >= 0; i--) {
            if (needed.contains(all.get(i).name())) {
                needed.addAll(all.get(i).inputs());
            }
        }
        return all.stream().filter(node -> needed.contains(node.name())).toList();
    }

    /** The inputs that the targets depend on. */
    public List<String> inputsOf(Collection<String> targets) {
        return upTo(targets).stream()
                .filter(node -> node.op() instanceof InputOp)
                .map(Node::name)
                .toList();
    }

    /** The node that a user means: a layer's, an output's, or the last one of a block such as "layer3". */
    public String resolve(String name) {
        if (nodes.containsKey(name)) {
            return name;
        }
        return Optional.ofNullable(outputs.get(name))
                .or(() -> nodes.values().stream()
                        .filter(node -> node.name().equals(node.layer()) && Node.isUnder(node.name(), name))
                        .map(Node::name)
                        .reduce((earlier, later) -> later))
                .orElseThrow(() -> new BadInputException(
                        "the network has no layer or block named '" + name + "'; its summary lists the names"));
    }

    /** Whether every size is known. */
    public boolean isComplete() {
        return shapes.size() == nodes.size();
    }

    /** Fills in the sizes that were left to the data, and checks those that were not. */
    public Graph complete(Map<String, Shape> data, int classes) {
        inputs().forEach(input ->
                require(data.containsKey(input), "the data has no column for the network's input '%s'", input));
        require(
                TableOp.in(this).stream().allMatch(TableOp::isComplete),
                "a table's network takes its fields from the columns of a table, so it needs data to train on, or a trained model");
        return withInputs(data).withClasses(classes);
    }

    /** Gives some inputs their shapes. */
    public Graph withInputs(Map<String, Shape> data) {
        return replacing(node -> {
            Shape given = data.get(node.name());
            if (given == null || !(node.op() instanceof InputOp input)) {
                return node;
            }
            require(
                    input.shape() == null || input.shape().equals(given),
                    "the network's input '%s' has shape %s but the data has %s; leave the input's shape out to take it from the data",
                    node.name(),
                    input.shape(),
                    given);
            return node.with(new InputOp(given, input.ids()));
        });
    }

    /** Sizes the layers that were left to the data. */
    public Graph withClasses(int classes) {
        return replacing(
                node -> node.op().isComplete() ? node : node.with(node.op().withClasses(classes)));
    }

    public Graph replacing(UnaryOperator<Node> change) {
        return new Graph(nodes.values().stream().map(change).toList(), outputs, cuts, views);
    }

    /** Freezes the layers under a name. */
    public Graph freeze(String prefix) {
        require(
                nodes.values().stream().anyMatch(node -> Node.isUnder(node.layer(), prefix)),
                "cannot freeze '%s': no layer has that name or lies under it",
                prefix);
        return replacing(node -> new Node(
                node.name(),
                node.op(),
                node.inputs(),
                node.layer(),
                node.frozen() || Node.isUnder(node.layer(), prefix)));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Graph graph
                && nodes().equals(graph.nodes())
                && cuts.equals(graph.cuts)
                && views.equals(graph.views)
                && List.copyOf(outputs.entrySet()).equals(List.copyOf(graph.outputs.entrySet()));
    }

    @Override
    public int hashCode() {
        return nodes.hashCode();
    }
}
