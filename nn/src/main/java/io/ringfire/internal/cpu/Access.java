package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.PointwiseStep;
import io.ringfire.internal.plan.View;
import java.util.List;
import java.util.stream.Stream;

/** Moves tiles between one worker's arrays and a view of memory. */
final class Access<T> {
    /** Shorter runs of channels are faster to move element by element. */
    static final int MIN_RUN = 16;

    private final View view;
    private final Cells cells;
    private final Arithmetic<T> arithmetic;
    private final T staging;
    private final boolean contiguous;
    private final boolean ascending;
    private final Runs runs;

    Access(View view, Cells cells, Domain box, Arithmetic<T> arithmetic, Workbench bench) {
        this.view = view;
        this.cells = cells;
        this.arithmetic = arithmetic;
        staging = arithmetic.tile(bench, 0);
        contiguous = (box.c() == 1 || view.channelStride() == 1)
                && steps(view.w(), box.w(), box.c())
                && steps(view.h(), box.h(), box.w() * box.c())
                && steps(view.n(), box.n(), box.h() * box.w() * box.c());
        ascending = view.channelStride() >= 0
                && Stream.of(view.n(), view.h(), view.w()).allMatch(walk -> walk.stride() >= 0);
        runs = bench.runs(new Runs.Pattern(view.n(), view.h(), view.w(), view.channelStride(), box));
    }

    /** One for the target of each of a step's stores. */
    static <T> List<Access<T>> ofStores(
            PointwiseStep step, Tiling tiling, Arithmetic<T> arithmetic, Workbench bench, Context context) {
        return step.stores().stream()
                .map(MapStep.Store::target)
                .map(view -> new Access<>(view, context.cells(view.slice()), tiling.box(), arithmetic, bench))
                .toList();
    }

    private static boolean steps(View.Walk walk, int extent, int stride) {
        return extent == 1 || (walk.divisor() == 1 && walk.stride() == stride);
    }

    long first(Tiling.Tile tile) {
        return view.index(tile.n(), tile.h(), tile.w(), tile.c());
    }

    /** How many elements lie from the tile's first to its last; too many to stage, if the view runs backward. */
    long span(Tiling.Tile tile, long first) {
        if (contiguous) {
            return tile.size();
        }
        Domain shape = tile.shape();
        long last = view.index(
                tile.n() + shape.n() - 1, tile.h() + shape.h() - 1, tile.w() + shape.w() - 1, tile.c() + shape.c() - 1);
        return ascending ? last - first + 1 : Long.MAX_VALUE;
    }

    /** Tiles of one phase have the same pattern of elements. */
    int phase(Tiling.Tile tile) {
        return runs.phase(tile);
    }

    double get(long index) {
        return arithmetic.round(cells.get(index));
    }

    void read(Tiling.Tile tile, long first, long span, T target) {
        if (contiguous) {
            arithmetic.read(cells, first, target, 0, tile.size());
            return;
        }
        int[] starts = runs.starts(tile);
        int run = runs.length();
        int count = tile.size() / run;
        if (span <= Tiling.CAPACITY) {
            arithmetic.read(cells, first, staging, 0, (int) span);
            arithmetic.gather(staging, starts, 0, count, run, target);
        } else {
            for (int i = 0; i < count; i++) {
                arithmetic.read(cells, first + starts[i], target, i * run, run);
            }
        }
    }

    void write(Tiling.Tile tile, T source) {
        long first = first(tile);
        if (contiguous) {
            arithmetic.write(cells, first, source, 0, tile.size());
            return;
        }
        int[] starts = runs.starts(tile);
        int run = runs.length();
        if (run == 1 && span(tile, first) == tile.size()) {
            // No two points write the same element, so this is a transposition, and leaves no gap.
            arithmetic.scatter(source, starts, tile.size(), staging);
            arithmetic.write(cells, first, staging, 0, tile.size());
            return;
        }
        for (int i = 0; i < tile.size() / run; i++) {
            arithmetic.write(cells, first + starts[i], source, i * run, run);
        }
    }
}
