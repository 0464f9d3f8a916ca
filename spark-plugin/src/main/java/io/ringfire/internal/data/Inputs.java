package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.datasets.ImageRule;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.SparseLinearOp;
import io.ringfire.internal.model.ModelSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Pairs a network's inputs with the columns of some data. */
public final class Inputs {
    private Inputs() {}

    /** A lone input takes a lone feature column, whatever their names; several are paired by name. */
    public static Map<String, Column> match(Graph graph, RowLayout layout) {
        List<Column> features = layout.features();
        Map<String, Column> matched = new LinkedHashMap<>();
        for (String input : graph.inputs()) {
            List<Column> candidates = graph.inputs().size() == 1 && features.size() == 1
                    ? features
                    : features.stream()
                            .filter(column -> column.name().equals(input))
                            .toList();
            require(
                    !candidates.isEmpty(),
                    "the network's input '%s' is none of the data's feature columns, %s",
                    input,
                    features.stream().map(Column::name).toList());
            matched.put(input, candidates.get(0));
        }
        return matched;
    }

    /** Pairs columns with a network's inputs in order: with all of them, or with just those that are needed. */
    public static Map<String, String> pair(
            List<String> inputs, List<String> needed, List<String> columns, String remedy) {
        List<String> names = columns.size() == needed.size() ? needed : inputs;
        require(
                columns.size() == names.size(),
                "the network has the inputs %s, but the feature columns are %s; %s",
                inputs,
                columns,
                remedy);
        Map<String, String> paired = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            paired.put(names.get(i), columns.get(i));
        }
        return paired;
    }

    /**
     * The inputs that may read sparse vectors, as in {@link FrameColumns.Reading#sparse}. A sparse layer has weights of another
     * shape, so a fit keeps the form of the model or the checkpoint that it continues, and one that loads files of weights stays dense.
     */
    public static Map<String, Integer> sparse(Graph network, Optional<ModelSpec> continued, boolean loadsFiles) {
        boolean free =
                continued.map(model -> SparseLinearOp.isIn(model.graph())).orElse(!loadsFiles);
        return network.inputs().stream()
                .filter(input ->
                        SparseLinearOp.sizeOf(network, input) > 0 || (free && SparseLinearOp.suits(network, input)))
                .collect(Collectors.toMap(input -> input, input -> SparseLinearOp.sizeOf(network, input)));
    }

    /** A column of single numbers is a vector of length 1. */
    public static Shape shape(Column column) {
        return column.shape().isEmpty() ? Shape.of(1) : new Shape(column.shape());
    }

    public static Map<String, Shape> shapes(Graph graph, RowLayout layout) {
        return match(graph, layout).entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, input -> shape(input.getValue())));
    }

    public static Map<String, ImageRule> rules(Graph graph, RowLayout layout) {
        return match(graph, layout).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, input -> input.getValue().rule()));
    }

    public static Map<String, ModelSpec.Origin> origins(Graph graph, RowLayout layout) {
        return match(graph, layout).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        input -> new ModelSpec.Origin(
                                input.getValue().type() == ElementType.UINT8,
                                input.getValue().parts())));
    }

    public static DataType type(Column column) {
        return type(column.type());
    }

    public static DataType type(ElementType type) {
        return switch (type) {
            case UINT8 -> DataType.U8;
            case FLOAT32 -> DataType.F32;
            case INT32 -> DataType.I32;
        };
    }
}
