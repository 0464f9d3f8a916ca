package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.MapStep;
import java.util.List;

/** {@link MapStep}. */
final class MapKernel<T> implements Runnable {
    private record Worker<T>(Interpreter<T> interpreter, List<TileAccess<T>> targets) {}

    private final WorkerPool workerPool;
    private final CacheTiling tiling;
    private final List<Worker<T>> workers;

    MapKernel(MapStep step, TileArithmetic<T> arithmetic, KernelContext context) {
        workerPool = context.workerPool();
        tiling = CacheTiling.of(step.domain());
        workers = context.forEachWorker(threadScratch -> new Worker<>(
                new Interpreter<>(step.values(), tiling, arithmetic, threadScratch, context),
                TileAccess.ofStores(step, tiling, arithmetic, threadScratch, context)));
    }

    @Override
    public void run() {
        workerPool.share(
                tiling.count(), tiling.domain().points(), (worker, from, to) -> map(workers.get(worker), from, to));
    }

    private void map(Worker<T> worker, int from, int to) {
        worker.interpreter().forget();
        for (int number = from; number < to; number++) {
            CacheTiling.Tile tile = tiling.tile(number);
            worker.interpreter().moveTo(tile);
            for (int i = 0; i < worker.targets().size(); i++) {
                worker.targets().get(i).write(tile, worker.interpreter().values(i, tile.size()));
            }
        }
    }
}
