package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.PoolGradientStep;
import io.ringfire.internal.plan.Slice;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** {@link PoolGradientStep}, a row at a time. */
final class PoolGradientKernel implements Runnable {
    private final KernelContext context;
    private final Domain input;
    private final PoolWindows taps;
    private final TypedMemory outputGradient;
    private final @Nullable TypedMemory winners;
    private final TypedMemory inputGradient;

    PoolGradientKernel(PoolGradientStep step, KernelContext context) {
        this.context = context;
        input = step.pooling().input();
        taps = new PoolWindows(step.pooling(), 1);
        outputGradient = context.memory(step.outputGradient());
        Slice winnerSlice = step.winners();
        winners = winnerSlice == null ? null : context.memory(winnerSlice);
        inputGradient = context.memory(step.inputGradient());
    }

    @Override
    public void run() {
        context.workerPool().share(input.n(), input.points(), (worker, from, to) -> {
            for (int row = from; row < to; row++) {
                spread(row, context.threadScratches().get(worker));
            }
        });
    }

    private void spread(long row, ThreadScratch threadScratch) {
        float[] sums = threadScratch.image(0, taps.padding + taps.run);
        float[] gradient = threadScratch.floats(0);
        float[] winner = threadScratch.floats(1);
        Arrays.fill(sums, 0, taps.padding + taps.run, 0);
        for (int first = 0; first < taps.outputSize; first += taps.stride) {
            int size = Math.min(taps.stride, taps.outputSize - first);
            outputGradient.read(row * taps.outputSize + first, gradient, 0, size);
            if (winners == null) {
                FloatTiles.divide(gradient, taps.positions(), size);
                for (int position = 0; position < taps.positions(); position++) {
                    taps.scatterAdd(gradient, position, first, size, sums);
                }
            } else {
                winners.read(row * taps.outputSize + first, winner, 0, size);
                for (int i = 0; i < size; i++) {
                    sums[taps.input((int) winner[i], first + i)] += gradient[i];
                }
            }
        }
        inputGradient.write(row * taps.inputSize, sums, 0, taps.inputSize);
    }
}
