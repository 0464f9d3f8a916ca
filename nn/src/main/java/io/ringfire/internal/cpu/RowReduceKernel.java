package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.View;
import java.util.List;

/** {@link RowReduceStep}. A tile holds whole rows, or a part of one; a worker takes all the tiles of a row. */
final class RowReduceKernel<T> implements Runnable {
    private final RowReduceStep step;
    private final TileArithmetic<T> arithmetic;
    private final WorkerPool workerPool;
    private final CacheTiling tiling;
    private final List<TypedMemory> targets;
    private final List<Worker> workers;

    RowReduceKernel(RowReduceStep step, TileArithmetic<T> arithmetic, KernelContext context) {
        this.step = step;
        this.arithmetic = arithmetic;
        workerPool = context.workerPool();
        tiling = CacheTiling.of(step.domain());
        targets = step.results().stream()
                .map(result -> context.memory(result.target().slice()))
                .toList();
        workers = context.forEachWorker(threadScratch -> new Worker(threadScratch, context));
    }

    @Override
    public void run() {
        workerPool.share(
                tiling.count() / tiling.channelBlocks(),
                step.domain().points(),
                (worker, from, to) ->
                        workers.get(worker).reduce(from * tiling.channelBlocks(), to * tiling.channelBlocks()));
    }

    private final class Worker {
        private final Interpreter<T> interpreter;
        private final List<TileAccess<T>> stores;

        /** For each result, that of a long row's earlier tiles. */
        private final double[] soFar = new double[targets.size()];

        Worker(ThreadScratch threadScratch, KernelContext context) {
            interpreter = new Interpreter<>(step.values(), tiling, arithmetic, threadScratch, context);
            stores = TileAccess.ofStores(step, tiling, arithmetic, threadScratch, context);
        }

        void reduce(int from, int to) {
            interpreter.forget();
            for (int number = from; number < to; number++) {
                CacheTiling.Tile tile = tiling.tile(number);
                interpreter.moveTo(tile);
                for (int i = 0; i < targets.size(); i++) {
                    reduceRows(tile, i);
                }
                for (int i = 0; i < stores.size(); i++) {
                    stores.get(i).write(tile, interpreter.values(targets.size() + i, tile.size()));
                }
            }
        }

        private void reduceRows(CacheTiling.Tile tile, int result) {
            boolean maximum = step.results().get(result).maximum();
            View target = step.results().get(result).target();
            T terms = interpreter.values(result, tile.size());
            Domain shape = tile.shape();
            int start = 0;
            for (int n = 0; n < shape.n(); n++) {
                for (int h = 0; h < shape.h(); h++) {
                    long line = target.index(tile.n() + n, tile.h() + h, tile.w(), 0);
                    for (int w = 0; w < shape.w(); w++, start += shape.c()) {
                        double part = maximum
                                ? arithmetic.maximum(terms, start, start + shape.c())
                                : arithmetic.total(terms, start, start + shape.c());
                        soFar[result] =
                                tile.c() == 0 ? part : maximum ? Math.max(soFar[result], part) : soFar[result] + part;
                        targets.get(result).put(line + w * target.w().stride(), soFar[result]);
                    }
                }
            }
        }
    }
}
