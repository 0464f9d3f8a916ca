package io.ringfire.internal.reference;

import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MaskStep;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** {@link AttentionStep}. */
final class FusedAttention {
    private final AttentionStep step;
    private final AttentionStep.Geometry sizes;
    private final double[] queries;
    private final double[] keys;
    private final double[] values;
    private final double @Nullable [] mask;
    private final double[] picks;

    private FusedAttention(AttentionStep step, SliceValues slices) {
        this.step = step;
        sizes = step.geometry();
        queries = slices.read(step.inputs().queries());
        keys = slices.read(step.inputs().keys());
        values = slices.read(step.inputs().values());
        mask = step.mask() == null ? null : slices.read(step.mask());
        picks = step.dropout() == null
                ? new double[0]
                : slices.read(step.dropout().picks());
    }

    static void run(AttentionStep step, SliceValues slices) {
        AttentionStep.Gradients gradients = step.gradients();
        if (gradients == null) {
            new FusedAttention(step, slices).forward(slices);
        } else {
            new FusedAttention(step, slices).backward(gradients, slices);
        }
    }

    private void forward(SliceValues slices) {
        double[] output = new double[queries.length];
        double[] logTotals = new double[queries.length / sizes.width()];
        Evaluator.forEach(allQueries(), (row, head, query, unused) -> {
            int own = place(row, query, sizes.queries(), head);
            double[] scores = scores(row, head, query);
            double largest = Arrays.stream(scores).max().orElseThrow();
            double logTotal = largest == Double.NEGATIVE_INFINITY
                    ? 0
                    : largest
                            + Math.log(Arrays.stream(scores)
                                    .map(score -> Math.exp(score - largest))
                                    .sum());
            logTotals[Evaluator.index(allQueries(), row, head, query, 0)] = logTotal;
            for (int key = 0; key < scores.length; key++) {
                double weight = Math.exp(scores[key] - logTotal) * kept(row, head, query, key);
                add(output, own, weight, values, place(row, key, sizes.keys(), head));
            }
        });
        slices.write(step.output(), output);
        slices.write(step.logTotals(), logTotals);
    }

    private void backward(AttentionStep.Gradients gradients, SliceValues slices) {
        double[] output = slices.read(step.output());
        double[] logTotals = slices.read(step.logTotals());
        double[] dy = slices.read(gradients.output());
        double[] dq = new double[queries.length];
        double[] dk = new double[keys.length];
        double[] dv = new double[values.length];
        Evaluator.forEach(allQueries(), (row, head, query, unused) -> {
            int own = place(row, query, sizes.queries(), head);
            double[] scores = scores(row, head, query);
            double delta = dot(dy, own, output, own);
            for (int key = 0; key < scores.length; key++) {
                int other = place(row, key, sizes.keys(), head);
                double weight = Math.exp(scores[key] - logTotals[Evaluator.index(allQueries(), row, head, query, 0)]);
                double kept = kept(row, head, query, key);
                double slope = sizes.scale() * weight * (kept * dot(dy, own, values, other) - delta);
                add(dq, own, slope, keys, other);
                add(dk, other, slope, queries, own);
                add(dv, other, weight * kept, dy, own);
            }
        });
        slices.write(gradients.inputs().queries(), dq);
        slices.write(gradients.inputs().keys(), dk);
        slices.write(gradients.inputs().values(), dv);
    }

    private Domain allQueries() {
        return new Domain(sizes.rows(), sizes.heads(), sizes.queries(), 1);
    }

    private double[] scores(int row, int head, int query) {
        int own = place(row, query, sizes.queries(), head);
        return IntStream.range(0, sizes.keys())
                .mapToDouble(key ->
                        (sizes.causal() && key > query) || (mask != null && mask[row * sizes.keys() + key] == 0)
                                ? Double.NEGATIVE_INFINITY
                                : sizes.scale() * dot(queries, own, keys, place(row, key, sizes.keys(), head)))
                .toArray();
    }

    /** Dropout's factor on one weight. */
    private double kept(int row, int head, int query, int key) {
        AttentionStep.Dropout dropout = step.dropout();
        if (dropout == null) {
            return 1;
        }
        int seed = MaskStep.seed((int) picks[row * GatherStep.PICK_FIELDS + GatherStep.KEY], dropout.salt());
        int draw = MaskStep.draw(seed, (head * dropout.pitch() + query) * dropout.pitch() + key);
        return draw >= MaskStep.threshold(dropout.dropped()) ? 1 / (1 - dropout.dropped()) : 0;
    }

    private int place(int row, int token, int tokens, int head) {
        return ((row * tokens + token) * sizes.heads() + head) * sizes.width();
    }

    private double dot(double[] a, int inA, double[] b, int inB) {
        double sum = 0;
        for (int i = 0; i < sizes.width(); i++) {
            sum += a[inA + i] * b[inB + i];
        }
        return sum;
    }

    private void add(double[] to, int inTo, double factor, double[] from, int inFrom) {
        for (int i = 0; i < sizes.width(); i++) {
            to[inTo + i] += factor * from[inFrom + i];
        }
    }
}
