package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.MapStep;
import java.util.List;

/** {@link MapStep}. */
final class MapKernel<T> implements Runnable {
    private record Worker<T>(Interpreter<T> interpreter, List<Access<T>> targets) {}

    private final Team team;
    private final Tiling tiling;
    private final List<Worker<T>> workers;

    MapKernel(MapStep step, Arithmetic<T> arithmetic, Context context) {
        team = context.team();
        tiling = Tiling.of(step.domain());
        workers = context.forEachWorker(bench -> new Worker<>(
                new Interpreter<>(step.values(), tiling, arithmetic, bench, context),
                Access.ofStores(step, tiling, arithmetic, bench, context)));
    }

    @Override
    public void run() {
        team.share(tiling.count(), tiling.domain().points(), (worker, from, to) -> map(workers.get(worker), from, to));
    }

    private void map(Worker<T> worker, int from, int to) {
        worker.interpreter().forget();
        for (int number = from; number < to; number++) {
            Tiling.Tile tile = tiling.tile(number);
            worker.interpreter().moveTo(tile);
            for (int i = 0; i < worker.targets().size(); i++) {
                worker.targets().get(i).write(tile, worker.interpreter().values(i, tile.size()));
            }
        }
    }
}
