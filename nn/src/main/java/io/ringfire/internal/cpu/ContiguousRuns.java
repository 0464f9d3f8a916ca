package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.View;

/** Walks a view's tiles as runs of contiguous elements, or of one repeated element, for one worker thread. */
final class ContiguousRuns {
    /** All that the runs depend on. */
    record Pattern(View.Walk n, View.Walk h, View.Walk w, long channelStride, Domain box) {}

    private final Pattern pattern;
    private final int length;
    private int[] starts = {};
    private int startsPhase = -1;

    ContiguousRuns(Pattern pattern) {
        this.pattern = pattern;
        int channels = pattern.box().c();
        length = (pattern.channelStride() == 0 || pattern.channelStride() == 1) && channels >= TileAccess.MIN_RUN
                ? channels
                : 1;
    }

    /** The elements in each run. */
    int length() {
        return length;
    }

    /** Tiles of one phase have the same runs. Only one axis can add to it: the one that boxes cut. */
    int phase(CacheTiling.Tile tile) {
        Domain box = pattern.box();
        return phase(pattern.n(), box.n(), tile.n())
                + phase(pattern.h(), box.h(), tile.h())
                + phase(pattern.w(), box.w(), tile.w());
    }

    private static int phase(View.Walk walk, int extent, int origin) {
        return extent == 1 || walk.divisor() == 1 ? 0 : (origin + walk.shift()) % walk.divisor();
    }

    /** Where each run starts, from the tile's first element. The array holds until the next call. */
    int[] starts(CacheTiling.Tile tile) {
        int phase = phase(tile);
        if (phase == startsPhase) {
            return starts;
        }
        Domain box = pattern.box();
        if (starts.length == 0) {
            starts = new int[(int) box.points() / length];
        }
        int next = 0;
        for (int n = 0; n < box.n(); n++) {
            for (int h = 0; h < box.h(); h++) {
                long line = distance(pattern.n(), tile.n(), n) + distance(pattern.h(), tile.h(), h);
                for (int w = 0; w < box.w(); w++) {
                    long pixel = line + distance(pattern.w(), tile.w(), w);
                    for (int c = 0; c < box.c(); c += length) {
                        starts[next++] = Math.toIntExact(pixel + c * pattern.channelStride());
                    }
                }
            }
        }
        startsPhase = phase;
        return starts;
    }

    private static long distance(View.Walk walk, int origin, int steps) {
        return walk.offset(origin + steps) - walk.offset(origin);
    }
}
