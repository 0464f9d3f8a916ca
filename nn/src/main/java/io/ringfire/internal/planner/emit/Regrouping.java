package io.ringfire.internal.planner.emit;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Matches the axes before a reshape with those after it, in runs that hold the same elements. Axes of size 1 are in no run. */
final class Regrouping {
    private record Run(List<Integer> before, List<Integer> after) {}

    private final Layout from;
    private final List<Integer> sizes;
    private final List<Run> runs = new ArrayList<>();

    Regrouping(Layout from, List<Integer> sizes) {
        this.from = from;
        this.sizes = sizes;
        Deque<Integer> before = longAxes(from.sizes());
        Deque<Integer> after = longAxes(sizes);
        while (!before.isEmpty()) {
            Run run = new Run(new ArrayList<>(), new ArrayList<>());
            for (long have = 1, want = 1; run.before().isEmpty() || have != want; ) {
                if (have <= want) {
                    have *= from.size(before.element());
                    run.before().add(before.remove());
                } else {
                    want *= sizes.get(after.element());
                    run.after().add(after.remove());
                }
            }
            runs.add(run);
        }
        // A padded axis of size 1, such as a grey image's channel, stays what it is if it stays first or last.
        int last = sizes.size() - 1;
        if (from.isPadded() && from.size(from.innermost()) == 1) {
            int kept = from.innermost() == 1 && sizes.get(1) == 1 ? 1 : from.innermost() == from.rank() - 1 ? last : 0;
            if (kept > 0 && sizes.get(kept) == 1) {
                runs.add(new Run(List.of(from.innermost()), List.of(kept)));
            }
        }
    }

    private static Deque<Integer> longAxes(List<Integer> sizes) {
        return IntStream.range(1, sizes.size())
                .filter(axis -> sizes.get(axis) > 1)
                .boxed()
                .collect(Collectors.toCollection(ArrayDeque::new));
    }

    /** The layout in which the elements stay where they are, unless a run's axes are out of order in memory. */
    Optional<Layout> layout() {
        List<Integer> inMemory = from.order().stream()
                .filter(axis -> runs.stream().anyMatch(run -> run.before().contains(axis)))
                .toList();
        if (runs.stream().anyMatch(run -> Collections.indexOfSubList(inMemory, run.before()) < 0)) {
            return Optional.empty();
        }
        List<Integer> placed = runs.stream()
                .sorted(Comparator.comparingInt(
                        run -> inMemory.indexOf(run.before().get(0))))
                .flatMap(run -> run.after().stream())
                .toList();
        List<Integer> order = Stream.concat(
                        IntStream.range(0, sizes.size()).boxed().filter(axis -> !placed.contains(axis)),
                        placed.stream())
                .toList();
        int innermost = order.get(order.size() - 1);
        return Optional.of(
                new Layout(sizes, order, source(innermost) == from.innermost() ? from.width() : sizes.get(innermost)));
    }

    /** Whether it only adds and drops axes of size 1. */
    boolean keepsAxes() {
        return runs.stream()
                .allMatch(run -> run.before().size() == 1 && run.after().size() == 1);
    }

    /** The axis that a new one is, or -1 if it is none of them. */
    int source(int axis) {
        return runs.stream()
                .filter(run -> run.before().size() == 1 && run.after().equals(List.of(axis)))
                .mapToInt(run -> run.before().get(0))
                .findFirst()
                .orElse(axis == 0 ? 0 : -1);
    }

    /** Whether those strides walk each run evenly. */
    boolean suits(long[] strides) {
        return runs.stream()
                .map(Run::before)
                .allMatch(axes -> IntStream.range(1, axes.size())
                        .allMatch(i -> strides[axes.get(i - 1)] == strides[axes.get(i)] * from.size(axes.get(i))));
    }

    /** The new axes' strides, from old ones that it {@link #suits}. */
    long[] strides(long[] before) {
        long[] after = new long[sizes.size()];
        after[0] = before[0];
        for (Run run : runs) {
            long stride = before[run.before().get(run.before().size() - 1)];
            for (int i = run.after().size() - 1; i >= 0; i--) {
                after[run.after().get(i)] = stride;
                stride *= sizes.get(run.after().get(i));
            }
        }
        return after;
    }
}
