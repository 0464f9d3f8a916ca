package io.ringfire.internal.planner;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepSpec;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.planner.layout.UpdateRule;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A network's layers, shapes, parameter counts and planned memory, for display.
 *
 * @param memory what one worker plans for a training step with momentum on {@code batchSize} rows, the rows and the
 *     libraries' scratch space apart; empty unless the network is complete and can be trained
 */
public record NetworkSummary(List<Layer> layers, int batchSize, Map<Precision, Long> memory) {
    /** What the CUDA backend pads to. */
    private static final int BF16_ALIGNMENT = 8;

    private static final UpdateRule SGD_WITH_MOMENTUM =
            new UpdateRule(UpdateRule.Kind.SGD, 0.9, false, null, 0, List.of(), false);

    /**
     * One node.
     *
     * @param shape absent while it depends on the data
     * @param weights the learned numbers; 0 for a later use of a shared layer, and while the shape is absent
     */
    public record Layer(
            String name,
            String kind,
            List<String> inputs,
            @Nullable Shape shape,
            long weights,
            long frozenWeights,
            boolean frozen) {}

    public static NetworkSummary of(Graph graph, int batchSize) {
        require(batchSize >= 1, "the batch size must be 1 or more, not %d", batchSize);
        Set<Parameter> counted = new HashSet<>();
        List<Layer> layers = new ArrayList<>();
        for (Node node : graph.nodes()) {
            Shape shape = graph.knownShape(node.name()).orElse(null);
            long weights = 0;
            long frozen = 0;
            for (Parameter parameter : shape == null ? List.<Parameter>of() : graph.parameters(node)) {
                boolean fixed = parameter.kind() == Parameter.Kind.FROZEN;
                if ((fixed || parameter.kind() == Parameter.Kind.WEIGHT) && counted.add(parameter)) {
                    weights += parameter.shape().elements();
                    frozen += fixed || node.frozen() ? parameter.shape().elements() : 0;
                }
            }
            layers.add(new Layer(
                    node.name(), GraphJson.describe(node.op()), node.inputs(), shape, weights, frozen, node.frozen()));
        }
        Map<Precision, Long> memory = new TreeMap<>();
        if (graph.isComplete()
                && graph.shape(graph.trainedOutput()).rank() == 1
                && StateLayout.hasWeightsToTrain(graph)) {
            memory.put(Precision.FP32, plannedBytes(new StateLayout(graph, Precision.FP32, 1), batchSize));
            memory.put(Precision.BF16, plannedBytes(new StateLayout(graph, Precision.BF16, BF16_ALIGNMENT), batchSize));
        }
        return new NetworkSummary(layers, batchSize, memory);
    }

    private static long plannedBytes(StateLayout state, int batchSize) {
        StepSpec training = new StepSpec(SGD_WITH_MOMENTUM, 0, new Objective.Classes(0, 0), 0, false);
        return new Planner(state, Placement.alone(batchSize))
                .train(StoredRows.none(state.graph()), training)
                .bytes();
    }

    public long weights() {
        return layers.stream().mapToLong(Layer::weights).sum();
    }

    public long frozenWeights() {
        return layers.stream().mapToLong(Layer::frozenWeights).sum();
    }

    /** The lines under the table. */
    public List<String> totals() {
        if (layers.stream().anyMatch(layer -> layer.shape() == null)) {
            return List.of("Sizes marked ? come from the data, or from withInput and withClasses.");
        }
        String weights =
                String.format(Locale.ROOT, "%,d parameters, of which %,d are frozen.", weights(), frozenWeights());
        if (memory.isEmpty()) {
            return List.of(weights);
        }
        String sizes = memory.entrySet().stream()
                .map(size -> String.format(
                        Locale.ROOT,
                        "%,.1f MiB in %s",
                        size.getValue() / 1048576.0,
                        size.getKey().name().toLowerCase(Locale.ROOT)))
                .collect(Collectors.joining(" or "));
        return List.of(weights, "A training step on " + batchSize + " rows, with momentum, plans " + sizes + ".");
    }

    public String text() {
        List<List<String>> rows = new ArrayList<>(List.of(List.of("Layer", "Kind", "Output", "Parameters", "")));
        for (Layer layer : layers) {
            rows.add(List.of(
                    layer.name(),
                    layer.kind(),
                    Objects.toString(layer.shape(), "?"),
                    layer.weights() == 0 ? "" : String.format(Locale.ROOT, "%,d", layer.weights()),
                    layer.frozenWeights() == 0
                            ? ""
                            : layer.frozenWeights() == layer.weights() ? "frozen" : "partly frozen"));
        }
        IntUnaryOperator width = column ->
                rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow();
        String format = "%-" + width.applyAsInt(0) + "s  %-" + width.applyAsInt(1) + "s  %-" + width.applyAsInt(2)
                + "s  %" + width.applyAsInt(3) + "s  %s";
        return Stream.concat(
                        rows.stream().map(row -> format.formatted(row.toArray()).stripTrailing()), totals().stream())
                .collect(Collectors.joining("\n", "", "\n"));
    }
}
