package io.ringfire.internal.scoring;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.datasets.image.ImageSize;
import io.ringfire.internal.datasets.image.Levels;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.scoring.FrameScoring.Output;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.ml.attribute.AttributeGroup;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The columns that scoring adds: the predictions, then layers' values, then the error.
 *
 * @param layers for each column, in order, the layer or block whose values it gets
 * @param thresholds one for each class, or none
 */
public record Outputs(Map<Output, String> columns, Map<String, String> layers, List<Double> thresholds)
        implements Serializable {
    public static Outputs of(Map<Output, String> columns, List<String> layers, List<String> layerColumns) {
        require(
                layers.size() == layerColumns.size(),
                "the output layers are %s, but their columns are %s; give one for each",
                layers,
                layerColumns);
        Map<String, String> named = new LinkedHashMap<>();
        for (int i = 0; i < layers.size(); i++) {
            require(
                    !layerColumns.get(i).isEmpty() && named.put(layerColumns.get(i), layers.get(i)) == null,
                    "each output layer needs a column of its own, but they are %s",
                    layerColumns);
        }
        return new Outputs(new TreeMap<>(columns), named, List.of());
    }

    /** The prediction is then the class with the largest probability over its threshold, as in Spark's own classifiers. */
    public Outputs withThresholds(double[] values) {
        require(
                Arrays.stream(values).allMatch(value -> value >= 0)
                        && Arrays.stream(values).filter(value -> value == 0).count() <= 1,
                "thresholds must be above 0, except that one may be 0, but they are %s",
                Arrays.toString(values));
        return new Outputs(columns, layers, Arrays.stream(values).boxed().toList());
    }

    /** Whether there is a column of predictions, and not only of layers. */
    public boolean predicts() {
        return !predictions().isEmpty();
    }

    boolean keepsInvalid() {
        return columns.containsKey(Output.ERROR);
    }

    private List<Output> predictions() {
        return columns.keySet().stream()
                .filter(output -> output != Output.ERROR)
                .toList();
    }

    /** The nodes to compute: each layer's, and then the trained output, unless only layers are wanted. */
    public List<String> nodes(Graph graph) {
        return Stream.concat(
                        layers.values().stream().map(graph::resolve),
                        predictions().isEmpty() && !layers.isEmpty()
                                ? Stream.empty()
                                : Stream.of(graph.trainedOutput()))
                .toList();
    }

    /** The schema with these columns after it. Where rows may be skipped, Spark takes the columns for nullable. */
    public StructType addTo(StructType input, ModelSpec model, boolean skipInvalid) {
        require(
                thresholds.isEmpty() || thresholds.size() == model.classes().size(),
                "there are %d thresholds for %d classes; give one for each",
                thresholds.size(),
                model.classes().size());
        Graph graph = model.graph();
        BiFunction<String, String, StructField> vector = (name, layer) ->
                new AttributeGroup(name, graph.shape(graph.resolve(layer)).elements()).toStructField();
        boolean isVector = model.task() instanceof Task.Regression regression && !regression.isScalar();
        return addTo(
                input,
                skipInvalid,
                Labels.Kind.of(model.task()),
                isVector,
                model.classes(),
                name -> vector.apply(name, layers.getOrDefault(name, graph.trainedOutput())));
    }

    /** The same, while sizes and classes are not known yet. */
    public StructType addBeforeFit(StructType input, Labels.Kind kind, boolean vectorPrediction) {
        return addTo(input, false, kind, vectorPrediction, List.of(), name -> new AttributeGroup(name).toStructField());
    }

    private StructType addTo(
            StructType input,
            boolean nullable,
            Labels.Kind kind,
            boolean vectorPrediction,
            List<String> classes,
            Function<String, StructField> vector) {
        List<StructField> fields = new ArrayList<>();
        for (Output output : predictions()) {
            String name = requireNonNull(columns.get(output));
            fields.add(
                    switch (output) {
                        case PREDICTION ->
                            switch (kind) {
                                case MASK -> DataTypes.createStructField(name, DataTypes.BinaryType, false);
                                case CLASS_SET ->
                                    DataTypes.createStructField(
                                            name, DataTypes.createArrayType(DataTypes.DoubleType, false), false);
                                case CLASS, NUMBERS ->
                                    vectorPrediction
                                            ? vector.apply(name)
                                            : DataTypes.createStructField(
                                                    name, DataTypes.DoubleType, false, LabelCodec.metadata(classes));
                            };
                        case PREDICTED_LABEL ->
                            kind == Labels.Kind.CLASS_SET
                                    ? DataTypes.createStructField(
                                            name, DataTypes.createArrayType(DataTypes.StringType, false), false)
                                    : text(name);
                        case ERROR -> text(name);
                        case PROBABILITY, RAW_PREDICTION -> vector.apply(name);
                    });
        }
        layers.keySet().forEach(name -> fields.add(vector.apply(name)));
        Optional.ofNullable(columns.get(Output.ERROR)).ifPresent(name -> fields.add(text(name)));
        StructType schema = input;
        for (StructField field : fields) {
            require(
                    !List.of(schema.fieldNames()).contains(field.name()),
                    "the column '%s' exists already; drop it, or give the output another name",
                    field.name());
            schema = schema.add(field.name(), field.dataType(), nullable || keepsInvalid(), field.metadata());
        }
        return schema;
    }

    private static StructField text(String name) {
        return DataTypes.createStructField(name, DataTypes.StringType, false);
    }

    /** The columns' values, from those of the {@link #nodes}. A mask gets the size of the row's image, if that is known. */
    List<@Nullable Object> values(List<double[]> nodes, ModelSpec model, Supplier<Optional<ImageSize>> image) {
        List<@Nullable Object> values = new ArrayList<>();
        predictions()
                .forEach(output -> values.add(
                        model.task() instanceof Task.Segmentation
                                ? mask(nodes.get(layers.size()), model, image.get())
                                : value(output, nodes.get(layers.size()), model)));
        nodes.subList(0, layers.size()).forEach(layer -> values.add(Vectors.dense(layer)));
        if (keepsInvalid()) {
            values.add(null);
        }
        return values;
    }

    private static byte[] mask(double[] logits, ModelSpec model, Optional<ImageSize> image) {
        Shape shape = model.graph().shape(model.graph().trainedOutput());
        int[] levels = model.classes().stream().mapToInt(Integer::parseInt).toArray();
        Levels mask = new Levels(
                shape.height(),
                shape.width(),
                Arrays.stream(new Prediction(logits).bestAtEachPixel(levels.length))
                        .map(index -> levels[index])
                        .toArray());
        return image.map(size -> mask.resize(size.height(), size.width()))
                .orElse(mask)
                .png();
    }

    private Object value(Output output, double[] trained, ModelSpec model) {
        if (model.task() instanceof Task.Regression regression) {
            double[] numbers = regression.inUnits(trained);
            return regression.isScalar() ? numbers[0] : Vectors.dense(numbers);
        }
        Prediction prediction = new Prediction(trained);
        if (model.task() instanceof Task.Multilabel && output != Output.RAW_PREDICTION) {
            return output == Output.PROBABILITY
                    ? Vectors.dense(prediction.separateProbabilities())
                    : prediction
                            .above(thresholds)
                            .mapToObj(i -> output == Output.PREDICTION
                                    ? (Object) (double) i
                                    : model.classes().get(i))
                            .toArray();
        }
        return switch (output) {
            case PREDICTION -> (double) prediction.best(thresholds);
            case PREDICTED_LABEL -> model.classes().get(prediction.best(thresholds));
            case PROBABILITY -> Vectors.dense(prediction.probabilities());
            case RAW_PREDICTION, ERROR -> Vectors.dense(prediction.logits());
        };
    }

    /** The columns' values for an invalid row that is kept. */
    List<@Nullable Object> valuesOfInvalid(@Nullable String why) {
        List<@Nullable Object> values =
                new ArrayList<>(Collections.nCopies(predictions().size() + layers.size(), null));
        values.add(why);
        return values;
    }
}
