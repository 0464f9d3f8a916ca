package io.ringfire.spark;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.progress.Metrics;
import io.ringfire.internal.progress.RunRecord;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A finished fit as DataFrames, of the given session or else the active one. */
record RunSummary(@Nullable SparkSession spark, RunRecord run) implements TrainingSummary {
    /** {@code run} is null for a model that was loaded. */
    static RunSummary of(@Nullable RunRecord run) {
        if (run == null) {
            throw new BadInputException(
                    "this model has no summary, since it was loaded and not trained here; hasSummary() tells");
        }
        return new RunSummary(null, run);
    }

    @Override
    public String fitId() {
        return run.id();
    }

    @Override
    public Map<String, String> params() {
        return run.params();
    }

    @Override
    public Dataset<Row> history() {
        List<Map<String, Number>> epochs =
                run.epochs().stream().map(Metrics::of).toList();
        // A run may have been resumed with other held-out sets than it began with.
        List<String> names = epochs.stream()
                .flatMap(epoch -> epoch.keySet().stream())
                .distinct()
                .toList();
        StructType schema = StructType.fromDDL("epoch int, step long");
        for (String name : names.subList(2, names.size())) {
            schema = schema.add(name, DataTypes.DoubleType);
        }
        return frame(
                schema,
                epochs.stream()
                        .map(epoch ->
                                RowFactory.create(names.stream().map(epoch::get).toArray()))
                        .toList());
    }

    /** One column of {@link #history}. */
    double[] column(String metric) {
        List<Map<String, Number>> epochs =
                run.epochs().stream().map(Metrics::of).toList();
        Map<String, Number> last = epochs.get(epochs.size() - 1);
        BadInputException.require(
                last.containsKey(metric), "there is no metric '%s'; the metrics are %s", metric, last.keySet());
        return epochs.stream()
                .mapToDouble(epoch ->
                        requireNonNull(epoch.getOrDefault(metric, Double.NaN)).doubleValue())
                .toArray();
    }

    @Override
    public Dataset<Row> steps() {
        return frame(
                StructType.fromDDL("step long, loss double, learning_rate double, rows_per_second double"),
                run.curve().stream()
                        .map(point ->
                                RowFactory.create(Metrics.of(point).values().toArray()))
                        .toList());
    }

    @Override
    public Dataset<Row> ranks() {
        return frame(
                StructType.fromDDL("rank int, stage int, host string, executor string, device string, steps long,"
                        + " compute_seconds double, wait_seconds double, memory_bytes long, heap_bytes long"),
                run.ranks().stream()
                        .map(rank -> RowFactory.create(
                                rank.rank(),
                                rank.stage() < 0 ? null : rank.stage(),
                                rank.host(),
                                rank.executor(),
                                rank.device(),
                                rank.timing().steps(),
                                rank.timing().compute(),
                                rank.waitSeconds(),
                                rank.memoryBytes(),
                                rank.heapBytes()))
                        .toList());
    }

    private Dataset<Row> frame(StructType schema, List<Row> rows) {
        return (spark == null ? SparkSession.active() : spark).createDataFrame(rows, schema);
    }

    @Override
    public String toString() {
        return run.id() + " " + Metrics.of(run.modelsEpoch().orElseThrow());
    }
}
