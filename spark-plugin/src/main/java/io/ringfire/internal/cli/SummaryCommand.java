package io.ringfire.internal.cli;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.planner.NetworkSummary;
import io.ringfire.nn.Recipe;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "summary", description = "Prints a network's layers, shapes, parameters and planned memory.")
final class SummaryCommand implements Callable<Integer> {
    private static final String USUAL = "lenet";

    @Mixin
    private NetworkOptions network = new NetworkOptions();

    @Option(
            names = "--input-shape",
            paramLabel = "C,H,W",
            split = ",",
            hideParamSyntax = true,
            description = "For the inputs that would take their shape from the data.")
    private List<Integer> inputShape = new ArrayList<>();

    @Option(
            names = "--classes",
            paramLabel = "N",
            description = "For the layers that would take their size from the data.")
    private @Nullable Integer classes;

    @Option(names = "--batch-size", paramLabel = "N", description = "One worker's rows, for the memory. Default: 64.")
    private int batchSize = Recipe.plain().batchSize();

    @Override
    public Integer call() {
        Logs.start();
        Logs.discard();
        Graph graph = sized(network.graph(USUAL, new Configuration()));
        NetworkSummary summary = NetworkSummary.of(graph, batchSize);
        System.out.print(summary.text().replace("withInput and withClasses", "--input-shape and --classes"));
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("model", network.name(USUAL));
        fields.put("layers", summary.layers().size());
        if (graph.isComplete()) {
            fields.put("parameters", summary.weights());
            fields.put("frozen_parameters", summary.frozenWeights());
        }
        summary.memory()
                .forEach((precision, bytes) ->
                        fields.put(precision.name().toLowerCase(Locale.ROOT) + "_memory_bytes", bytes));
        return Console.result(fields);
    }

    private Graph sized(Graph graph) {
        List<String> open = graph.inputs().stream()
                .filter(input -> graph.knownShape(input).isEmpty())
                .toList();
        // With none open, a shape that differs is refused.
        List<String> given = inputShape.isEmpty() ? List.of() : open.isEmpty() ? graph.inputs() : open;
        Graph shaped = graph.withInputs(
                given.stream().collect(Collectors.toMap(input -> input, input -> new Shape(inputShape))));
        return classes == null ? shaped : shaped.withClasses(classes);
    }
}
