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
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Computes metrics of a model's predictions, if the data has labels. */
final class LabelMetrics {
    private LabelMetrics() {}

    /** The column of labels: the given one or an evident one, if its type suits the model. */
    static Optional<String> labelOf(StructType schema, @Nullable String given, ModelSpec model) {
        Labels kind = model.task() instanceof Task.Regression ? Labels.NUMBERS : Labels.classes(List.of());
        return Optional.ofNullable(given)
                .map(name -> FrameColumns.field(schema, name))
                .or(() -> FrameColumns.evidentLabel(schema).map(schema::apply))
                .filter(kind::supports)
                .map(StructField::name);
    }

    /** The task's metrics over rows of a prediction and a label; empty if any label is missing, or none is of a known class. */
    static Map<String, Double> metrics(Dataset<Row> pairs, Task task) {
        LabelCodec classes = task instanceof Task.Classification known
                ? LabelCodec.of(pairs, pairs.columns()[1], known.classes())
                : null;
        double[] sums = InterruptibleRows.rows(pairs)
                .map(pair -> classes == null ? terms(pair, (Task.Regression) task) : terms(pair, classes))
                .fold(new double[3], (a, b) -> new double[] {a[0] + b[0], a[1] + b[1], a[2] + b[2]});
        if (!(sums[0] > 0) || (classes != null && sums[2] == 0)) {
            return Map.of();
        }
        return task instanceof Task.Regression
                ? new TreeMap<>(Map.of("rmse", Math.sqrt(sums[1] / sums[0]), "mae", sums[2] / sums[0]))
                : Map.of("accuracy", sums[1] / sums[0]);
    }

    /** A count, which is NaN without a label, and the sums of the metrics. */
    private static double[] terms(Row pair, LabelCodec classes) {
        int label = classes.indexOf(pair.get(1));
        return new double[] {
            classes.isMissing(pair.get(1)) ? Double.NaN : 1, label == pair.getDouble(0) ? 1 : 0, label < 0 ? 0 : 1
        };
    }

    private static double[] terms(Row pair, Task.Regression regression) {
        double[] guess = pair.get(0) instanceof org.apache.spark.ml.linalg.Vector vector
                ? vector.toArray()
                : new double[] {pair.getDouble(0)};
        try {
            double[] labels = new NumberLabels(FrameColumns.LABEL, regression.labelShape()).values(pair.get(1));
            double[] errors = IntStream.range(0, guess.length)
                    .mapToDouble(i -> Math.abs(guess[i] - labels[i]))
                    .toArray();
            return new double[] {
                errors.length,
                Arrays.stream(errors).map(error -> error * error).sum(),
                Arrays.stream(errors).sum()
            };
        } catch (InvalidRowException noLabel) {
            return new double[] {Double.NaN, 0, 0};
        }
    }
}
