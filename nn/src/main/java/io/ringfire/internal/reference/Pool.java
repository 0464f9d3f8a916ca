package io.ringfire.internal.reference;

import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.PoolGradientStep;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Pooling;
import io.ringfire.internal.plan.Slice;
import java.util.Arrays;
import java.util.List;

/** {@link PoolStep} and {@link PoolGradientStep}. */
final class Pool {
    /** Visits one input element of one window, by their places in the dense output and input. */
    private interface TapVisitor {
        void at(int output, int position, int input);
    }

    private Pool() {}

    static void forward(PoolStep step, SliceValues slices) {
        Pooling pooling = step.pooling();
        Evaluator evaluator = new Evaluator(List.of(step.value()), slices);
        double[] x = new double[Math.toIntExact(pooling.input().points())];
        Evaluator.forEach(pooling.input(), (n, h, w, c) -> {
            evaluator.moveTo(n, h, w, c);
            x[Evaluator.index(pooling.input(), n, h, w, c)] = evaluator.value(0);
        });
        double[] y = new double[Math.toIntExact(pooling.output().points())];
        double[] winners = new double[y.length];
        Arrays.fill(winners, -1);
        forEachTap(pooling, (output, position, input) -> {
            if (pooling.kind() == PoolOp.Kind.AVERAGE) {
                y[output] += x[input] / pooling.windowArea();
            } else if (winners[output] < 0 || (!Double.isNaN(y[output]) && !(x[input] <= y[output]))) {
                y[output] = x[input];
                winners[output] = position;
            }
        });
        slices.write(step.output(), y);
        Slice winnerSlice = step.winners();
        if (winnerSlice != null) {
            slices.write(winnerSlice, winners);
        }
    }

    static void backward(PoolGradientStep step, SliceValues slices) {
        Pooling pooling = step.pooling();
        double[] dy = slices.read(step.outputGradient());
        Slice winnerSlice = step.winners();
        double[] winners = winnerSlice == null ? new double[0] : slices.read(winnerSlice);
        double[] dx = new double[Math.toIntExact(pooling.input().points())];
        forEachTap(pooling, (output, position, input) -> {
            if (pooling.kind() == PoolOp.Kind.AVERAGE) {
                dx[input] += dy[output] / pooling.windowArea();
            } else if (winners[output] == position) {
                dx[input] += dy[output];
            }
        });
        slices.write(step.inputGradient(), dx);
    }

    private static void forEachTap(Pooling pooling, TapVisitor visitor) {
        Domain input = pooling.input();
        Domain output = pooling.output();
        Window down = pooling.height();
        Window across = pooling.width();
        Evaluator.forEach(output, (n, row, column, c) -> {
            for (int position = 0; position < pooling.windowArea(); position++) {
                int h = row * down.stride() - down.padding() + position / across.size();
                int w = column * across.stride() - across.padding() + position % across.size();
                if (h >= 0 && h < input.h() && w >= 0 && w < input.w()) {
                    visitor.at(
                            Evaluator.index(output, n, row, column, c), position, Evaluator.index(input, n, h, w, c));
                }
            }
        });
    }
}
