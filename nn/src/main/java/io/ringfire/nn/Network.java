package io.ringfire.nn;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Json;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.TestTimeAugmentation;
import io.ringfire.internal.planner.NetworkSummary;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An immutable description of a network, without weights. It is plain data, and round-trips through JSON. */
public final class Network implements Serializable {
    private static final long serialVersionUID = 1L;

    private final Graph graph;

    private Network(Graph graph) {
        this.graph = graph;
    }

    /** The network that computes one output, which is named "output". */
    public static Network of(Tensor output) {
        return builder().output("output", output).build();
    }

    /** For several outputs, or shared layers. */
    public static Builder builder() {
        return new Builder();
    }

    /** Reads what {@link #toJson} wrote. */
    public static Network fromJson(String json) {
        return new Network(GraphJson.read(Json.parse(json, "the network"), "the network"));
    }

    public String toJson() {
        return Json.writePretty(GraphJson.write(graph));
    }

    /** A copy in which the layers at or under these names keep their weights, and batch norms their statistics. */
    public Network freeze(String... layers) {
        Graph frozen = graph;
        for (String layer : layers) {
            frozen = frozen.freeze(layer);
        }
        return new Network(frozen);
    }

    /** A copy in which an input that would take its shape from the data has this one. */
    public Network withInput(String name, int... shape) {
        BadInputException.require(
                inputNames().contains(name), "the network has no input '%s'; its inputs are %s", name, inputNames());
        return new Network(graph.withInputs(Map.of(name, Shape.of(shape))));
    }

    /** A copy in which the layers that would take their size from the data have this one. */
    public Network withClasses(int classes) {
        return new Network(graph.withClasses(classes));
    }

    /** A copy that is cut after these layers or blocks when it trains on one stage more than that, and no cuts are set. */
    public Network withDefaultCuts(String... layers) {
        return new Network(new Graph(graph.nodes(), graph.outputs(), List.of(layers), graph.views()));
    }

    /**
     * A copy whose first output, when it scores, is a mean over several views of each image. Training is not affected.
     *
     * @param mirror whether each view also counts mirrored
     * @param shift if above 0, half the weight goes to the image shifted by that many pixels, up-left and down-right
     */
    public Network withTestTimeAugmentation(boolean mirror, int shift) {
        return new Network(graph.withViews(new TestTimeAugmentation(mirror, shift)));
    }

    /** {@link #summary(int)} at the batch size of the recipe "plain". */
    public String summary() {
        return summary(Recipe.plain().batchSize());
    }

    /**
     * A table of the layers with their shapes and weights, and the memory that one worker plans for a training step on
     * that many rows. Sizes that wait for the data show as "?" until {@link #withInput} and {@link #withClasses} give them.
     */
    public String summary(int batchSize) {
        return NetworkSummary.of(graph, batchSize).text();
    }

    public List<String> inputNames() {
        return graph.inputs();
    }

    public List<String> outputNames() {
        return List.copyOf(graph.outputs().keySet());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Network network && graph.equals(network.graph);
    }

    @Override
    public int hashCode() {
        return graph.hashCode();
    }

    @Override
    public String toString() {
        return "Network(" + graph.nodes().size() + " layers, " + inputNames() + " to " + outputNames() + ")";
    }

    /** Collects a network's outputs. The first one is trained. */
    public static final class Builder {
        private final Map<String, Tensor> outputs = new LinkedHashMap<>();
        private final List<String> shared = new ArrayList<>();

        private Builder() {}

        public Builder output(String name, Tensor tensor) {
            BadInputException.require(outputs.put(name, tensor) == null, "two outputs are named '%s'", name);
            return this;
        }

        /** Lets a name at or under this one be applied more than once; all its uses then have the same weights. */
        public Builder share(String layer) {
            shared.add(layer);
            return this;
        }

        public Network build() {
            return new Network(new GraphBuilder(outputs, shared).build());
        }
    }
}
