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

    /** A multi-label classifier's. */
    public double[] separateProbabilities() {
        return Arrays.stream(logits).map(logit -> 1 / (1 + Math.exp(-logit))).toArray();
    }

    /** The classes whose own probability is above their threshold, or with none above one half. */
    public IntStream above(List<Double> thresholds) {
        double[] probabilities = separateProbabilities();
        return IntStream.range(0, logits.length)
                .filter(i -> thresholds.isEmpty() ? logits[i] > 0 : probabilities[i] > thresholds.get(i));
    }

    /** For logits of [classes, pixels]. */
    public int[] bestAtEachPixel(int classes) {
        int pixels = logits.length / classes;
        int[] best = new int[pixels];
        for (int i = pixels; i < logits.length; i++) {
            best[i % pixels] =
                    logits[i] > logits[best[i % pixels] * pixels + i % pixels] ? i / pixels : best[i % pixels];
        }
        return best;
    }
}
