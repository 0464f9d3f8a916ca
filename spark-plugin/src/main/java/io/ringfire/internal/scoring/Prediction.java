package io.ringfire.internal.scoring;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A classifier's output for one row. */
public final class Prediction {
    private final double[] logits;

    public Prediction(double[] logits) {
        this.logits = logits;
    }

    public double[] logits() {
        return logits;
    }

    /** The first class with the largest logit. */
    public int best() {
        int best = 0;
        for (int i = 1; i < logits.length; i++) {
            best = logits[i] > logits[best] ? i : best;
        }
        return best;
    }

    /** The first class with the largest probability over its threshold, if there are any. */
    int best(List<Double> thresholds) {
        if (thresholds.isEmpty()) {
            return best();
        }
        double[] probabilities = probabilities();
        return new Prediction(IntStream.range(0, logits.length)
                        .mapToDouble(i -> thresholds.get(i) == 0
                                ? Double.POSITIVE_INFINITY
                                : probabilities[i] / thresholds.get(i))
                        .toArray())
                .best();
    }

    public double[] probabilities() {
        double largest = logits[best()];
        double[] weights =
                Arrays.stream(logits).map(logit -> Math.exp(logit - largest)).toArray();
        double total = Arrays.stream(weights).sum();
        return Arrays.stream(weights).map(weight -> weight / total).toArray();
    }
}
