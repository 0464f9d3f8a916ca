package io.ringfire.internal.scoring;

import java.util.Arrays;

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

    public double[] probabilities() {
        double largest = logits[best()];
        double[] weights =
                Arrays.stream(logits).map(logit -> Math.exp(logit - largest)).toArray();
        double total = Arrays.stream(weights).sum();
        return Arrays.stream(weights).map(weight -> weight / total).toArray();
    }
}
