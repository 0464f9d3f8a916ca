package io.ringfire.internal.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Records which bytes of an arena are in use at which steps. It is a tree over ranges of steps that merges adjacent
 * byte ranges, so that a plan with many thousands of buffers is packed quickly.
 */
final class Occupancy {
    private final int first;
    private final int last;
    private final List<Occupancy> halves;

    /** Runs of bytes, from start to end: those that lives noted here take at all of these steps, and at any. */
    private final NavigableMap<Long, Long> throughout = new TreeMap<>();

    private final NavigableMap<Long, Long> sometime = new TreeMap<>();

    /** For the steps from {@code first} to {@code last}, both included. */
    Occupancy(int first, int last) {
        this.first = first;
        this.last = last;
        int middle = (first + last) >>> 1;
        halves = first >= last ? List.of() : List.of(new Occupancy(first, middle), new Occupancy(middle + 1, last));
    }

    /** Takes the lowest run of that size that is free at all steps from one to another, and returns its start. */
    long take(int from, int to, long size) {
        List<NavigableMap<Long, Long>> taken = new ArrayList<>();
        collect(from, to, taken);
        long start = 0;
        for (long tried = -1; start != tried; ) {
            tried = start;
            for (NavigableMap<Long, Long> runs : taken) {
                Map.Entry<Long, Long> run = runs.lowerEntry(start + size);
                start = run == null ? start : Math.max(start, run.getValue());
            }
        }
        mark(from, to, start, start + size);
        return start;
    }

    private void collect(int from, int to, List<NavigableMap<Long, Long>> taken) {
        if (from <= first && last <= to) {
            taken.add(sometime);
        } else if (from <= last && first <= to) {
            taken.add(throughout);
            halves.forEach(half -> half.collect(from, to, taken));
        }
    }

    private void mark(int from, int to, long start, long end) {
        if (to < first || last < from) {
            return;
        }
        merge(sometime, start, end);
        if (from <= first && last <= to) {
            merge(throughout, start, end);
        } else {
            halves.forEach(half -> half.mark(from, to, start, end));
        }
    }

    private static void merge(NavigableMap<Long, Long> runs, long start, long end) {
        long low = start;
        long high = end;
        for (var run = runs.floorEntry(end); run != null && run.getValue() >= start; run = runs.floorEntry(end)) {
            low = Math.min(low, run.getKey());
            high = Math.max(high, run.getValue());
            runs.remove(run.getKey());
        }
        runs.put(low, high);
    }
}
