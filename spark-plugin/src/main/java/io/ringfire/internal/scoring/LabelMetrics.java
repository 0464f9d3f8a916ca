package io.ringfire.internal.scoring;

import io.ringfire.internal.compat.InterruptibleRows;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.data.NumberLabels;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Computes metrics of a model's predictions, if the data has labels. */
final class LabelMetrics {
    private LabelMetrics() {}

    /** Each row's class by name, or its numbers; null if the data has no labels, or has other classes than the model. */
    static Column of(StructType schema, @Nullable String labelColumn, ModelSpec model) {
        Column unknown = functions.expr("cast(null as string)");
        StructField label = Optional.ofNullable(labelColumn)
                .or(() -> FrameColumns.evidentLabel(schema))
                .map(name -> FrameColumns.field(schema, name))
                .orElse(null);
        if (model.task() instanceof Task.Regression) {
            return label != null && Labels.NUMBERS.supports(label) ? FrameColumns.quoted(label.name()) : unknown;
        }
        if (label == null || !LabelCodec.isSupported(label)) {
            return unknown;
        }
        if (!(label.dataType() instanceof NumericType)) {
            return FrameColumns.quoted(label.name()).cast("string");
        }
        List<String> classes = model.classes();
        List<String> names = LabelCodec.namesInMetadata(label);
        if (!names.isEmpty() && Set.copyOf(classes).containsAll(names)) {
            return LabelCodec.nameOf(label.name(), names);
        }
        return names.isEmpty() || LabelCodec.areNumerals(classes) ? LabelCodec.nameOf(label.name(), classes) : unknown;
    }

    /** The task's metrics over rows of a prediction and a label; empty if any label is missing. */
    static Map<String, Double> metrics(Dataset<Row> pairs, Task task) {
        double[] sums = InterruptibleRows.rows(pairs)
                .map(pair -> terms(pair, task))
                .fold(new double[3], (a, b) -> new double[] {a[0] + b[0], a[1] + b[1], a[2] + b[2]});
        if (!(sums[0] > 0)) {
            return Map.of();
        }
        return task instanceof Task.Regression
                ? new TreeMap<>(Map.of("rmse", Math.sqrt(sums[1] / sums[0]), "mae", sums[2] / sums[0]))
                : Map.of("accuracy", sums[1] / sums[0]);
    }

    /** A count, which is NaN without a label, and the sums of the metrics. */
    private static double[] terms(Row pair, Task task) {
        if (!(task instanceof Task.Regression regression)) {
            return new double[] {pair.isNullAt(1) ? Double.NaN : 1, pair.get(0).equals(pair.get(1)) ? 1 : 0, 0};
        }
        double[] guess = pair.get(0) instanceof org.apache.spark.ml.linalg.Vector vector
                ? vector.toArray()
                : new double[] {pair.getDouble(0)};
        try {
            double[] labelMetrics = new NumberLabels(FrameColumns.LABEL, regression.labelShape()).values(pair.get(1));
            double[] errors = IntStream.range(0, guess.length)
                    .mapToDouble(i -> Math.abs(guess[i] - labelMetrics[i]))
                    .toArray();
            return new double[] {
                errors.length,
                Arrays.stream(errors).map(error -> error * error).sum(),
                Arrays.stream(errors).sum()
            };
        } catch (InvalidRowException noTruth) {
            return new double[] {Double.NaN, 0, 0};
        }
    }
}
