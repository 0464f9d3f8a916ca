package io.ringfire.internal.report.html;

import io.ringfire.internal.datasets.RowHash;
import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/**
 * A model's prediction for one row, with the label. It is not a record, because tasks return it and Kryo in Spark 3.5
 * cannot serialise records.
 */
final class RowOutcome implements Serializable {
    static final Comparator<RowOutcome> WORST_FIRST = Comparator.<RowOutcome>comparingDouble(outcome -> -outcome.error)
            .thenComparingLong(outcome -> outcome.hash);

    final String name;

    /** A class's index or a regressor's numbers; empty if the row has no label. */
    final double[] truth;

    final double[] guess;

    /** The probability of the guessed class; NaN for a regressor. */
    final double confidence;

    /** 0 for a row that is right, or has no label; it grows with how wrong the guess is. */
    final double error;

    /** Of the row's content: it breaks ties, and picks a sample that does not depend on partitions. */
    final long hash;

    /** Empty once the row is known not to be shown. */
    final Map<String, byte[]> inputs;

    RowOutcome(Example row, double[] guess, double confidence, double error) {
        name = row.name;
        truth = row.truth;
        this.guess = guess;
        this.confidence = confidence;
        this.error = error;
        inputs = new HashMap<>(row.inputs);
        hash = inputs.values().stream().mapToLong(RowHash::of).sum();
    }

    /** The same without the inputs, which may be large. */
    RowOutcome bare() {
        return new RowOutcome(this);
    }

    private RowOutcome(RowOutcome full) {
        name = full.name;
        truth = full.truth;
        guess = full.guess;
        confidence = full.confidence;
        error = full.error;
        hash = full.hash;
        inputs = new HashMap<>();
    }
}
