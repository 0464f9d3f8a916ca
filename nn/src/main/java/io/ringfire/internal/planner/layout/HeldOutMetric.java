package io.ringfire.internal.planner.layout;

import io.ringfire.internal.graph.ConcatenateOp;
import io.ringfire.internal.graph.Term;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** A metric that needs counts for each class, and so is taken on held-out rows only. It is the mean over the classes that have it. */
public enum HeldOutMetric {
    /** The area under each class's ROC curve against the rest, from thresholds that are evenly spaced in log-odds. */
    AUC,
    F1,
    MEAN_IOU;

    private static final int THRESHOLDS = 1024;
    private static final double LARGEST_LOG_ODDS = 16;

    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** How many counts each class has. */
    int width() {
        return this == AUC ? 2 * THRESHOLDS : 3;
    }

    /** A row's counts, [classes, width]. */
    public Term counts(Objective.Guess guess) {
        if (this != AUC) {
            return Term.of(
                    new ConcatenateOp(1),
                    guess.truth().times(guess.chosen()).sum(1),
                    guess.truth().sum(1),
                    guess.chosen().sum(1));
        }
        // The first threshold is below every probability.
        Term above = Term.of(IntStream.range(0, THRESHOLDS)
                        .mapToObj(i ->
                                i == 0 ? -1 : 1 / (1 + StrictMath.exp(LARGEST_LOG_ODDS * (1 - 2.0 * i / THRESHOLDS))))
                        .toList())
                .less(guess.probabilities());
        return Term.of(
                new ConcatenateOp(1),
                above.times(guess.truth()),
                above.times(guess.counted().minus(guess.truth())));
    }

    /** From the counts' sums over all rows. It is 0 if no class has it. */
    public double of(double[] sums) {
        return IntStream.range(0, sums.length / width())
                .mapToDouble(i -> ofClass(Arrays.copyOfRange(sums, i * width(), (i + 1) * width())))
                .filter(Double::isFinite)
                .average()
                .orElse(0);
    }

    private double ofClass(double[] counts) {
        if (this != AUC) {
            return this == F1
                    ? 2 * counts[0] / (counts[1] + counts[2])
                    : counts[0] / (counts[1] + counts[2] - counts[0]);
        }
        IntToDoubleFunction positives = i -> i == THRESHOLDS ? 0 : counts[i];
        IntToDoubleFunction negatives = i -> i == THRESHOLDS ? 0 : counts[THRESHOLDS + i];
        return IntStream.range(0, THRESHOLDS)
                        .mapToDouble(i -> (negatives.applyAsDouble(i) - negatives.applyAsDouble(i + 1))
                                * (positives.applyAsDouble(i) + positives.applyAsDouble(i + 1))
                                / 2)
                        .sum()
                / counts[0]
                / counts[THRESHOLDS];
    }
}
