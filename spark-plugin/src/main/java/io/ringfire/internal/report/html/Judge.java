package io.ringfire.internal.report.html;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.JobLabel;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.scoring.Prediction;
import io.ringfire.internal.scoring.Scoring;
import io.ringfire.internal.scoring.SharedModel;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;

/** Compares a model's predictions with the labels, in the tasks of an ordinary Spark job. */
final class Judge implements Scoring.Items<Example, Verdict> {
    private final ModelSpec model;
    private final boolean skipInvalid;
    private final Tally tally;

    private Judge(ModelSpec model, boolean skipInvalid, Tally tally) {
        this.model = model;
        this.skipInvalid = skipInvalid;
        this.tally = tally;
    }

    static Tally tally(
            SparkSession spark,
            TrainedModel model,
            DeviceRequest device,
            Examples examples,
            Tally.Keep keep,
            int limit) {
        SharedModel shared = SharedModel.of(spark, model);
        Scoring scoring = new Scoring(
                shared, List.of(model.spec().graph().trainedOutput()), examples.types(), device, 0, Settings.of(spark));
        boolean classifies = !model.spec().classes().isEmpty();
        boolean skipInvalid = examples.skipInvalid();
        JavaRDD<Tally> parts = examples.rows().mapPartitions(rows -> {
            Tally tally = new Tally(keep, limit, classifies);
            scoring.run(rows, new Judge(scoring.model().spec(), skipInvalid, tally))
                    .forEachRemaining(tally::add);
            return List.of(tally).iterator();
        });
        try {
            return JobLabel.during(
                    spark,
                    "scoring rows for a display",
                    () -> SparkInternals.unwrapping(() -> parts.fold(new Tally(keep, limit, classifies), Tally::plus)));
        } finally {
            shared.weights().unpersist();
        }
    }

    @Override
    public void pack(Example row, String input, ByteBuffer target) {
        if (row.problem != null) {
            throw row.problem;
        }
        target.put(requireNonNull(row.inputs.get(input)));
    }

    @Override
    public Verdict result(Example row, List<double[]> values) {
        double[] logits = values.get(0);
        if (model.task() instanceof Task.Regression regression) {
            double[] guess = regression.inUnits(logits);
            double error = IntStream.range(0, row.truth.length)
                    .mapToDouble(i -> Math.pow(guess[i] - row.truth[i], 2))
                    .average()
                    .orElse(0);
            return new Verdict(row, guess, Double.NaN, error);
        }
        Prediction prediction = new Prediction(logits);
        int best = prediction.best();
        double confidence = prediction.probabilities()[best];
        boolean wrong = row.truth.length > 0 && (int) row.truth[0] != best;
        // The row's cross-entropy, in a form that a probability of 0 cannot spoil.
        double error = wrong ? logits[best] - logits[(int) row.truth[0]] - Math.log(confidence) : 0;
        return new Verdict(row, new double[] {best}, confidence, error);
    }

    @Override
    public Optional<Verdict> invalid(Example row, long position, InvalidRowException problem) {
        if (!skipInvalid) {
            String place =
                    row.name.isEmpty() ? "row " + position + " of partition " + TaskContext.getPartitionId() : row.name;
            throw new BadInputException(place + ": " + problem.getMessage(), problem);
        }
        tally.invalid++;
        return Optional.empty();
    }
}
