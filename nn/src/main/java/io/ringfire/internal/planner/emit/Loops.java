package io.ringfire.internal.planner.emit;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Fits a nest of loops into a step that has fewer. It merges neighbouring axes that every operand walks evenly, and then
 * unrolls the shortest of the others into several steps.
 *
 * @param extents of the step's own axes, outermost first
 * @param strides for each operand, along those axes
 * @param offsets for each operand, where this step starts
 */
public record Loops(List<Integer> extents, List<List<Long>> strides, List<Long> offsets) {
    /** One for each step, with exactly that many axes. */
    public static List<Loops> fit(List<Integer> extents, List<List<Long>> strides, int axes) {
        return new Loops(extents, strides, Collections.nCopies(strides.size(), 0L)).fit(axes);
    }

    private List<Loops> fit(int axes) {
        if (extents.size() == axes) {
            return List.of(this);
        }
        if (extents.size() < axes) {
            return new Loops(
                            prepend(1, extents),
                            strides.stream().map(each -> prepend(0L, each)).toList(),
                            offsets)
                    .fit(axes);
        }
        int shortest = extents.indexOf(Collections.min(extents));
        for (int axis = 0; axis + 1 < extents.size() && extents.get(shortest) > 1; axis++) {
            if (canMerge(axis)) {
                List<Integer> merged = new ArrayList<>(extents);
                merged.set(axis + 1, extents.get(axis) * extents.get(axis + 1));
                return new Loops(merged, strides, offsets).at(axis, 0).fit(axes);
            }
        }
        return IntStream.range(0, extents.get(shortest))
                .boxed()
                .flatMap(i -> at(shortest, i).fit(axes).stream())
                .toList();
    }

    private boolean canMerge(int axis) {
        return (long) extents.get(axis) * extents.get(axis + 1) <= Integer.MAX_VALUE
                && strides.stream().allMatch(each -> each.get(axis) == each.get(axis + 1) * extents.get(axis + 1));
    }

    /** Without an axis, at one of its positions. */
    private Loops at(int axis, int position) {
        return new Loops(
                without(extents, axis),
                strides.stream().map(each -> without(each, axis)).toList(),
                IntStream.range(0, offsets.size())
                        .mapToObj(
                                i -> offsets.get(i) + position * strides.get(i).get(axis))
                        .toList());
    }

    private static <T> List<T> without(List<T> list, int index) {
        return IntStream.range(0, list.size())
                .filter(i -> i != index)
                .mapToObj(list::get)
                .toList();
    }

    private static <T> List<T> prepend(T first, List<T> rest) {
        return Stream.concat(Stream.of(first), rest.stream()).toList();
    }
}
