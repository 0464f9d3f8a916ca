package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.PointwiseStep;
import io.ringfire.internal.plan.View;
import java.util.List;
import java.util.stream.Stream;

/** Copies tiles between a view of memory and one worker thread's arrays. */
final class TileAccess<T> {
    /** Shorter runs of channels are faster to move element by element. */
    static final int MIN_RUN = 16;

    private final View view;
    private final TypedMemory memory;
    private final TileArithmetic<T> arithmetic;
    private final T staging;
    private final boolean contiguous;
    private final boolean ascending;
    private final ContiguousRuns runs;

    TileAccess(View view, TypedMemory memory, Domain box, TileArithmetic<T> arithmetic, ThreadScratch threadScratch) {
        this.view = view;
        this.memory = memory;
        this.arithmetic = arithmetic;
        staging = arithmetic.tile(threadScratch, 0);
        contiguous = (box.c() == 1 || view.channelStride() == 1)
                && steps(view.w(), box.w(), box.c())
                && steps(view.h(), box.h(), box.w() * box.c())
                && steps(view.n(), box.n(), box.h() * box.w() * box.c());
        ascending = view.channelStride() >= 0
                && Stream.of(view.n(), view.h(), view.w()).allMatch(walk -> walk.stride() >= 0);
        runs = threadScratch.runs(new ContiguousRuns.Pattern(view.n(), view.h(), view.w(), view.channelStride(), box));
    }

    /** One for the target of each of a step's stores. */
    static <T> List<TileAccess<T>> ofStores(
            PointwiseStep step,
            CacheTiling tiling,
            TileArithmetic<T> arithmetic,
            ThreadScratch threadScratch,
            KernelContext context) {
        return step.stores().stream()
                .map(MapStep.Store::target)
                .map(view ->
                        new TileAccess<>(view, context.memory(view.slice()), tiling.box(), arithmetic, threadScratch))
                .toList();
    }

    private static boolean steps(View.Walk walk, int extent, int stride) {
        return extent == 1 || (walk.divisor() == 1 && walk.stride() == stride);
    }

    long first(CacheTiling.Tile tile) {
        return view.index(tile.n(), tile.h(), tile.w(), tile.c());
    }

    /** How many elements lie from the tile's first to its last; too many to stage, if the view runs backward. */
    long span(CacheTiling.Tile tile, long first) {
        if (contiguous) {
            return tile.size();
        }
        Domain shape = tile.shape();
        long last = view.index(
                tile.n() + shape.n() - 1, tile.h() + shape.h() - 1, tile.w() + shape.w() - 1, tile.c() + shape.c() - 1);
        return ascending ? last - first + 1 : Long.MAX_VALUE;
    }

    /** Tiles of one phase have the same pattern of elements. */
    int phase(CacheTiling.Tile tile) {
        return runs.phase(tile);
    }

    double get(long index) {
        return arithmetic.round(memory.get(index));
    }

    void read(CacheTiling.Tile tile, long first, long span, T target) {
        if (contiguous) {
            arithmetic.read(memory, first, target, 0, tile.size());
            return;
        }
        int[] starts = runs.starts(tile);
        int run = runs.length();
        int count = tile.size() / run;
        boolean repeats = run > 1 && view.channelStride() == 0;
        if (span > CacheTiling.CAPACITY) {
            for (int i = 0; i < count; i++) {
                if (repeats) {
                    arithmetic.fill(target, i * run, (i + 1) * run, memory.get(first + starts[i]));
                } else {
                    arithmetic.read(memory, first + starts[i], target, i * run, run);
                }
            }
            return;
        }
        arithmetic.read(memory, first, staging, 0, (int) span);
        if (repeats) {
            arithmetic.repeat(staging, starts, count, run, target);
        } else {
            arithmetic.gather(staging, starts, 0, count, run, target);
        }
    }

    void write(CacheTiling.Tile tile, T source) {
        long first = first(tile);
        if (contiguous) {
            arithmetic.write(memory, first, source, 0, tile.size());
            return;
        }
        int[] starts = runs.starts(tile);
        int run = runs.length();
        if (run == 1 && span(tile, first) == tile.size()) {
            // No two points write the same element, so this is a transposition, and leaves no gap.
            arithmetic.scatter(source, starts, tile.size(), staging);
            arithmetic.write(memory, first, staging, 0, tile.size());
            return;
        }
        for (int i = 0; i < tile.size() / run; i++) {
            arithmetic.write(memory, first + starts[i], source, i * run, run);
        }
    }
}
