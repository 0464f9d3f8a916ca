package io.ringfire.internal.report.html;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.JobLabel;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.compat.Tasks;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.scoring.Prediction;
import io.ringfire.internal.scoring.Scoring;
import io.ringfire.internal.scoring.SharedModel;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;

/** Compares a model's predictions with the labels, in the tasks of an ordinary Spark job. */
final class PredictionChecker implements Scoring.Items<Example, RowOutcome> {
    private final ModelSpec model;
    private final boolean skipInvalid;
    private final OutcomeStats stats;

    private PredictionChecker(ModelSpec model, boolean skipInvalid, OutcomeStats stats) {
        this.model = model;
        this.skipInvalid = skipInvalid;
        this.stats = stats;
    }

    static OutcomeStats stats(
            SparkSession spark,
            TrainedModel model,
            DeviceRequest device,
            ExampleSource examples,
            OutcomeStats.Keep keep,
            int limit) {
        SharedModel shared = SharedModel.of(spark, model);
        Scoring scoring = new Scoring(
                shared, List.of(model.spec().graph().trainedOutput()), examples.types(), device, 0, Settings.of(spark));
        Labels.Kind kind = Labels.Kind.of(model.spec().task());
        boolean skipInvalid = examples.skipInvalid();
        JavaRDD<OutcomeStats> parts = examples.rows().mapPartitions(rows -> {
            OutcomeStats stats = new OutcomeStats(keep, limit, kind);
            scoring.run(rows, new PredictionChecker(scoring.model().spec(), skipInvalid, stats))
                    .forEachRemaining(stats::add);
            return List.of(stats).iterator();
        });
        try {
            return JobLabel.during(
                    spark,
                    "scoring rows for a display",
                    () -> SparkInternals.unwrapping(
                            () -> Tasks.fold(parts, new OutcomeStats(keep, limit, kind), OutcomeStats::plus)));
        } finally {
            shared.weights().release();
        }
    }

    @Override
    public byte[] pack(Example row, String input) {
        if (row.problem != null) {
            throw row.problem;
        }
        return requireNonNull(row.inputs.get(input));
    }

    @Override
    public RowOutcome result(Example row, List<double[]> values) {
        double[] logits = values.get(0);
        if (model.task() instanceof Task.Regression regression) {
            double[] guess = regression.inUnits(logits);
            double error = IntStream.range(0, row.truth.length)
                    .mapToDouble(i -> Math.pow(guess[i] - row.truth[i], 2))
                    .average()
                    .orElse(0);
            return new RowOutcome(row, guess, Double.NaN, error);
        }
        if (model.task() instanceof Task.Segmentation) {
            return MaskOutcomes.judge(row, logits, model.classes().size());
        }
        if (model.task() instanceof Task.Multilabel) {
            return ClassSetOutcomes.judge(row, logits);
        }
        Prediction prediction = new Prediction(logits);
        int best = prediction.best();
        double confidence = prediction.probabilities()[best];
        boolean wrong = row.truth.length > 0 && (int) row.truth[0] != best;
        // The row's cross-entropy, in a form that a probability of 0 cannot spoil.
        double error = wrong ? logits[best] - logits[(int) row.truth[0]] - Math.log(confidence) : 0;
        return new RowOutcome(row, new double[] {best}, confidence, error);
    }

    @Override
    public Optional<RowOutcome> invalid(Example row, long position, InvalidRowException problem) {
        if (!skipInvalid) {
            String place =
                    row.name.isEmpty() ? "row " + position + " of partition " + TaskContext.getPartitionId() : row.name;
            throw new BadInputException(place + ": " + problem.getMessage(), problem);
        }
        stats.invalid++;
        return Optional.empty();
    }
}
