package io.ringfire.internal.report.html;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.planner.NetworkSummary;
import io.ringfire.nn.Recipe;
import java.util.List;
import java.util.Objects;

/** A network as a table. */
public final class LayersView {
    /** An unrolled network may have many thousands. */
    private static final int MAX_LAYERS = 1000;

    private LayersView() {}

    public static Html of(Graph graph) {
        return of(graph, Recipe.plain().batchSize());
    }

    static Html of(Graph graph, int batchSize) {
        NetworkSummary summary = NetworkSummary.of(graph, batchSize);
        List<NetworkSummary.Layer> layers = summary.layers();
        long most =
                layers.stream().mapToLong(NetworkSummary.Layer::weights).max().orElseThrow();
        Html table = new Table<NetworkSummary.Layer>()
                .text("Layer", layer -> Html.name(layer.name()))
                .text("Kind", layer -> layer.kind() + (layer.frozen() && layer.weights() > 0 ? ", frozen" : ""))
                .text("From", layer -> Html.name(String.join(", ", layer.inputs())))
                .text("Output", layer -> Objects.toString(layer.shape(), "?"))
                .number("Parameters", layer -> layer.weights() == 0 ? "" : TextFormat.count(layer.weights()))
                .text(
                        "",
                        layer -> layer.weights() == 0
                                ? ""
                                : Html.of(
                                        "<div class='rf-bar'>{}</div>",
                                        Html.segment(layer.frozen() ? 3 : 0, (double) layer.weights() / most)))
                .of(layers.subList(0, Math.min(MAX_LAYERS, layers.size())));
        String cut = layers.size() > MAX_LAYERS
                ? " These are the first " + TextFormat.count(MAX_LAYERS) + " of " + TextFormat.count(layers.size())
                        + " layers; summary() has all."
                : "";
        return Html.section("Layers", Html.note(String.join(" ", summary.totals()) + cut), table);
    }
}
