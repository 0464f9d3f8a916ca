package io.ringfire.internal.train.run;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.Totals;
import java.io.Serializable;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * One finished epoch, counted from 1. Training figures are means over its steps' rows, as augmented.
 *
 * @param seconds in training steps on this rank
 * @param heldOut the figures of each held-out set, by name
 */
public record EpochResult(
        int epoch, long step, double learningRate, Score train, double seconds, Map<String, Score> heldOut)
        implements Serializable {
    /** A mean loss, and the objective's other figures by name. Rows count by their weights. */
    public record Score(long rows, double loss, Map<String, Double> metrics) implements Serializable {
        public Score {
            metrics = Collections.unmodifiableMap(new TreeMap<>(metrics));
        }

        /** For a classifier: the share of rows that it got right. */
        public double accuracy() {
            return requireNonNull(metrics.get(Objective.Classes.ACCURACY));
        }

        public static Score of(long rows, Totals totals, Objective objective) {
            return new Score(rows, totals.meanLoss(), totals.metrics(objective));
        }
    }
}
