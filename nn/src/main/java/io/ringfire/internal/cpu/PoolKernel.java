package io.ringfire.internal.cpu;

import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Slice;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@link PoolStep}. It evaluates a block of rows, then folds each position of the window into a tile of outputs. */
final class PoolKernel implements Runnable {
    private final WorkerPool workerPool;
    private final CacheTiling tiling;
    private final PoolWindows taps;
    private final boolean average;
    private final TypedMemory output;
    private final @Nullable TypedMemory winners;
    private final List<Worker> workers;

    PoolKernel(PoolStep step, KernelContext context) {
        workerPool = context.workerPool();
        tiling = CacheTiling.of(step.pooling().input());
        taps = new PoolWindows(step.pooling(), tiling.box().n());
        average = step.pooling().kind() == PoolOp.Kind.AVERAGE;
        output = context.memory(step.output());
        Slice winnerSlice = step.winners();
        winners = winnerSlice == null ? null : context.memory(winnerSlice);
        workers = context.forEachWorker(threadScratch -> new Worker(
                threadScratch,
                new Interpreter<>(List.of(step.value()), tiling, FloatTiles.ARITHMETIC, threadScratch, context)));
    }

    @Override
    public void run() {
        workerPool.share(
                tiling.rowBlocks(),
                tiling.domain().points(),
                (worker, from, to) -> workers.get(worker).pool(from, to));
    }

    /** Moves each winner to {@code position} where {@code beaten} is 1. */
    private static void replace(float[] winner, float[] beaten, float position, int size) {
        for (int i = 0; i < size; i++) {
            winner[i] += beaten[i] * (position - winner[i]);
        }
    }

    private final class Worker {
        private final ThreadScratch threadScratch;
        private final Interpreter<float[]> interpreter;
        private final float[] result;
        private final float[] winner;
        private final float[] tap;
        private final float[] beaten;

        Worker(ThreadScratch threadScratch, Interpreter<float[]> interpreter) {
            this.threadScratch = threadScratch;
            this.interpreter = interpreter;
            result = interpreter.spareTile();
            winner = interpreter.spareTile();
            tap = interpreter.spareTile();
            beaten = interpreter.spareTile();
        }

        void pool(int fromBlock, int toBlock) {
            float[] input = threadScratch.image(0, taps.padding + taps.run);
            Arrays.fill(input, taps.padding, taps.padding + taps.run, average ? 0 : Float.NEGATIVE_INFINITY);
            interpreter.forget();
            for (int block = fromBlock; block < toBlock; block++) {
                int outputs = evaluate(block, input) / taps.inputSize * taps.outputSize;
                long start = (long) block * tiling.box().n() * taps.outputSize;
                for (int first = 0; first < outputs; first += taps.stride) {
                    int size = Math.min(taps.stride, outputs - first);
                    if (average) {
                        average(input, first, size);
                    } else {
                        maximum(input, first, size);
                    }
                    output.write(start + first, result, 0, size);
                    if (winners != null) {
                        winners.write(start + first, winner, 0, size);
                    }
                }
            }
        }

        /** Returns the number of elements in the block. */
        private int evaluate(int block, float[] input) {
            int tiles = tiling.tilesPerRowBlock();
            int filled = 0;
            for (int i = 0; i < tiles; i++) {
                CacheTiling.Tile tile = tiling.tile(block * tiles + i);
                interpreter.moveTo(tile);
                System.arraycopy(interpreter.values(0, tile.size()), 0, input, filled, tile.size());
                filled += tile.size();
            }
            return filled;
        }

        private void average(float[] input, int first, int size) {
            taps.gather(input, 0, first, size, result);
            for (int position = 1; position < taps.positions(); position++) {
                taps.gather(input, position, first, size, tap);
                FloatTiles.ARITHMETIC.add(tap, result, size);
            }
            FloatTiles.divide(result, taps.positions(), size);
        }

        private void maximum(float[] input, int first, int size) {
            taps.gather(input, 0, first, size, result);
            Arrays.fill(winner, 0, size, 0);
            for (int position = 1; position < taps.positions(); position++) {
                taps.gather(input, position, first, size, tap);
                if (winners != null) {
                    FloatTiles.less(result, tap, beaten, size);
                    replace(winner, beaten, position, size);
                }
                FloatTiles.max(result, tap, result, size);
            }
            // A NaN, or an infinity such as padding, may defeat the arithmetic comparison and leave NaN.
            if (!FloatTiles.allFinite(winner, size, threadScratch)) {
                for (int i = 0; i < size; i++) {
                    if (Float.isNaN(winner[i])) {
                        winner[i] = firstHolding(result[i], input, first + i);
                    }
                }
            }
        }

        private int firstHolding(float largest, float[] input, int outputIndex) {
            for (int position = 0; position < taps.positions(); position++) {
                int at = taps.input(position, outputIndex);
                if (at < taps.padding && (input[at] == largest || Float.isNaN(input[at]))) {
                    return position;
                }
            }
            return 0;
        }
    }
}
