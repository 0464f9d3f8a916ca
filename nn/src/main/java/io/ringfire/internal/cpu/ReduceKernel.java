package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.ReduceStep;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * {@link ReduceStep}. Up to 64 tiles are added element by element, and the columns of that sum go into fp64 totals.
 * When there are few groups, each is cut into parts, whose totals are then added in order.
 */
final class ReduceKernel<T> implements Runnable {
    private static final int MAX_SHORT_SUM = 64;

    /** Takes one group's totals, which are [sums, channels]. */
    interface Sink {
        void store(int group, double[] totals);
    }

    private final ReduceStep step;
    private final TileArithmetic<T> arithmetic;
    private final WorkerPool workerPool;
    private final CacheTiling tiling;
    private final Sink sink;
    private final int sums;
    private final List<Worker> workers;
    private final int channels;
    private final int parts;

    /** If groups are cut: the totals, [sums, channels], of each part of each group. */
    private final double[][] partTotals;

    ReduceKernel(ReduceStep step, TileArithmetic<T> arithmetic, KernelContext context) {
        this(step, arithmetic, context, targets(step, context));
    }

    /** Hands the totals to a sink, and leaves the step's targets alone. */
    ReduceKernel(ReduceStep step, TileArithmetic<T> arithmetic, KernelContext context, Sink sink) {
        this.step = step;
        this.sink = sink;
        this.arithmetic = arithmetic;
        workerPool = context.workerPool();
        Domain domain = step.domain();
        channels = domain.c();
        boolean oneGroup = step.shift() / step.groupSize() == (domain.n() - 1 + step.shift()) / step.groupSize();
        tiling = oneGroup
                ? CacheTiling.of(domain)
                : CacheTiling.of(domain).alignedTo(gcd(step.groupSize(), step.shift()));
        sums = step.sums().size();
        workers = context.forEachWorker(threadScratch -> new Worker(threadScratch, context));
        parts = CacheTiling.divideUp(workerPool.tasksFor(domain.points()), step.groups());
        partTotals = new double[parts == 1 ? 0 : step.groups() * parts][sums * channels];
    }

    private static Sink targets(ReduceStep step, KernelContext context) {
        List<TypedMemory> targets =
                step.sums().stream().map(sum -> context.memory(sum.target())).toList();
        int channels = step.domain().c();
        return (group, totals) -> {
            for (int i = 0; i < targets.size(); i++) {
                DoubleTiles.ARITHMETIC.write(targets.get(i), (long) group * channels, totals, i * channels, channels);
            }
        };
    }

    private static int gcd(int a, int b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    @Override
    public void run() {
        if (parts == 1) {
            workerPool.share(
                    step.groups(),
                    step.domain().points(),
                    (worker, from, to) -> workers.get(worker).sumGroups(from, to));
            return;
        }
        workerPool.run(partTotals.length, (worker, i) -> {
            workers.get(worker).interpreter.forget();
            workers.get(worker).sumPart(i / parts, i % parts, partTotals[i]);
        });
        for (int group = 0; group < step.groups(); group++) {
            double[] totals = partTotals[group * parts];
            for (int part = 1; part < parts; part++) {
                DoubleTiles.ARITHMETIC.add(partTotals[group * parts + part], totals, totals.length);
            }
            sink.store(group, totals);
        }
    }

    /** The first tile of a group, counted within one block of channels. */
    private int firstTile(int group) {
        long row = Math.min(step.domain().n(), Math.max(0, (long) group * step.groupSize() - step.shift()));
        int rowBlock =
                row == 0 ? 0 : CacheTiling.divideUp((int) row, tiling.box().n());
        return rowBlock * (tiling.tilesPerRowBlock() / tiling.channelBlocks());
    }

    private final class Worker {
        final Interpreter<T> interpreter;
        private final List<T> shortSums;
        private final List<TileAccess<T>> stores;
        private final double[] groupTotals = new double[sums * channels];

        Worker(ThreadScratch threadScratch, KernelContext context) {
            interpreter = new Interpreter<>(step.values(), tiling, arithmetic, threadScratch, context);
            shortSums = Stream.generate(interpreter::spareTile).limit(sums).toList();
            stores = TileAccess.ofStores(step, tiling, arithmetic, threadScratch, context);
        }

        void sumGroups(int from, int to) {
            interpreter.forget();
            for (int group = from; group < to; group++) {
                sumPart(group, 0, groupTotals);
                sink.store(group, groupTotals);
            }
        }

        void sumPart(int group, int part, double[] totals) {
            Arrays.fill(totals, 0);
            int first = firstTile(group);
            int count = firstTile(group + 1) - first;
            int end = first + WorkerPool.boundary(count, parts, part + 1);
            for (int block = 0; block < tiling.channelBlocks(); block++) {
                for (int from = first + WorkerPool.boundary(count, parts, part); from < end; from += MAX_SHORT_SUM) {
                    addTiles(block, from, Math.min(end, from + MAX_SHORT_SUM), totals);
                }
            }
        }

        private void addTiles(int block, int from, int to, double[] totals) {
            int firstChannel = block * tiling.box().c();
            int columns = Math.min(tiling.box().c(), channels - firstChannel);
            int size = (int) tiling.box().points() / tiling.box().c() * columns;
            shortSums.forEach(sum -> arithmetic.fill(sum, 0, size, 0));
            for (int number = from; number < to; number++) {
                CacheTiling.Tile tile = tiling.tile(number * tiling.channelBlocks() + block);
                interpreter.moveTo(tile);
                for (int i = 0; i < shortSums.size(); i++) {
                    arithmetic.add(interpreter.values(i, tile.size()), shortSums.get(i), tile.size());
                }
                for (int i = 0; i < stores.size(); i++) {
                    stores.get(i).write(tile, interpreter.values(sums + i, tile.size()));
                }
            }
            for (int i = 0; i < shortSums.size(); i++) {
                arithmetic.addColumns(shortSums.get(i), size, columns, totals, i * channels + firstChannel);
            }
        }
    }
}
