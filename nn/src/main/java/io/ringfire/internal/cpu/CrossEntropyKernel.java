package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.CrossEntropyStep;
import io.ringfire.internal.plan.Slice;
import org.jspecify.annotations.Nullable;

/** {@link CrossEntropyStep}, in fp64. */
final class CrossEntropyKernel implements Runnable {
    /** An exponential costs about as much as this many elements of pointwise work. */
    private static final int COST = 8;

    private final CrossEntropyStep step;
    private final WorkerPool workerPool;
    private final TypedMemory logits;
    private final TypedMemory labels;
    private final TypedMemory scores;
    private final @Nullable TypedMemory gradient;

    CrossEntropyKernel(CrossEntropyStep step, KernelContext context) {
        this.step = step;
        workerPool = context.workerPool();
        logits = context.memory(step.logits());
        labels = context.memory(step.labels());
        scores = context.memory(step.scores());
        Slice gradientSlice = step.gradient();
        gradient = gradientSlice == null ? null : context.memory(gradientSlice);
    }

    @Override
    public void run() {
        workerPool.share(step.rows(), COST * logits.elements(), (worker, from, to) -> {
            double[] values = new double[step.classes()];
            for (int row = from; row < to; row++) {
                score(row, values);
            }
        });
    }

    private void score(long row, double[] values) {
        int classes = values.length;
        long start = row * step.stride();
        int label = (int) labels.get(row);
        DoubleTiles.ARITHMETIC.read(logits, start, values, 0, classes);
        int best = 0;
        for (int c = 1; c < classes; c++) {
            best = values[c] > values[best] ? c : best;
        }
        double largest = values[best];
        double total = 0;
        double expected = 0;
        for (int c = 0; c < classes; c++) {
            expected += target(c, label) * (values[c] - largest);
            values[c] = Math.exp(values[c] - largest);
            total += values[c];
        }
        scores.put(2 * row, Math.log(total) - expected);
        scores.put(2 * row + 1, best == label ? 1 : 0);
        if (gradient != null) {
            for (int c = 0; c < step.stride(); c++) {
                gradient.put(start + c, c < classes ? values[c] / total - target(c, label) : 0);
            }
        }
    }

    private double target(int c, int label) {
        return step.smoothing() / step.classes() + (c == label ? 1 - step.smoothing() : 0);
    }
}
