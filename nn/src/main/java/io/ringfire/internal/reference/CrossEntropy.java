package io.ringfire.internal.reference;

import io.ringfire.internal.plan.CrossEntropyStep;
import io.ringfire.internal.plan.Slice;

/** {@link CrossEntropyStep}. */
final class CrossEntropy {
    private CrossEntropy() {}

    static void run(CrossEntropyStep step, SliceValues slices) {
        double[] logits = slices.read(step.logits());
        double[] labels = slices.read(step.labels());
        double[] scores = new double[2 * step.rows()];
        double[] gradient = new double[logits.length];
        for (int row = 0; row < step.rows(); row++) {
            int start = row * step.stride();
            int best = 0;
            for (int c = 1; c < step.classes(); c++) {
                best = logits[start + c] > logits[start + best] ? c : best;
            }
            double total = 0;
            for (int c = 0; c < step.classes(); c++) {
                total += Math.exp(logits[start + c] - logits[start + best]);
            }
            for (int c = 0; c < step.classes(); c++) {
                double logProbability = logits[start + c] - logits[start + best] - Math.log(total);
                double target = step.smoothing() / step.classes() + (c == labels[row] ? 1 - step.smoothing() : 0);
                scores[2 * row] -= target * logProbability;
                gradient[start + c] = Math.exp(logProbability) - target;
            }
            scores[2 * row + 1] = best == labels[row] ? 1 : 0;
        }
        slices.write(step.scores(), scores);
        Slice gradientSlice = step.gradient();
        if (gradientSlice != null) {
            slices.write(gradientSlice, gradient);
        }
    }
}
