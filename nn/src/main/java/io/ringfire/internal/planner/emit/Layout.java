package io.ringfire.internal.planner.emit;

import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A tensor's sizes, and how it lies in memory when it is stored. Axis 0 is the batch, which is always outermost; it has size
 * 1 if the tensor is the same for all rows. Expressions loop over the axes in this order too.
 *
 * @param order the axes, outermost first
 * @param width the innermost axis's size with its padding, which holds zeros
 */
public record Layout(List<Integer> sizes, List<Integer> order, int width) {
    private static final List<Axis> INNERMOST_FIRST = List.of(Axis.C, Axis.W, Axis.H, Axis.N);

    public static Layout rowMajor(int rows, Shape shape) {
        return rowMajor(Stream.concat(Stream.of(rows), shape.sizes().stream()).toList());
    }

    public static Layout rowMajor(List<Integer> sizes) {
        return new Layout(sizes, IntStream.range(0, sizes.size()).boxed().toList(), sizes.get(sizes.size() - 1));
    }

    public static Layout of(Domain domain) {
        return rowMajor(List.of(domain.n(), domain.h(), domain.w(), domain.c()));
    }

    public int rank() {
        return sizes.size();
    }

    public int size(int axis) {
        return sizes.get(axis);
    }

    public int innermost() {
        return order.get(rank() - 1);
    }

    /** An axis's size with its padding. */
    public int extent(int axis) {
        return axis == innermost() ? width : size(axis);
    }

    public boolean isPadded() {
        return width != size(innermost());
    }

    public long points() {
        return order.stream().mapToLong(this::extent).reduce(1, (a, b) -> a * b);
    }

    public Layout withWidth(int padded) {
        return new Layout(sizes, order, padded);
    }

    public Layout unpadded() {
        return withWidth(size(innermost()));
    }

    /** It keeps the padding unless the innermost axis changes. */
    public Layout withSizes(List<Integer> others) {
        int innermost = others.get(innermost());
        return new Layout(others, order, innermost == size(innermost()) ? width : innermost);
    }

    public Layout withSize(int axis, int size) {
        return withSizes(IntStream.range(0, rank())
                .mapToObj(each -> each == axis ? size : size(each))
                .toList());
    }

    /** With no padding. */
    public Layout withInnermost(int axis) {
        return new Layout(
                sizes,
                Stream.concat(order.stream().filter(each -> each != axis), Stream.of(axis))
                        .toList(),
                size(axis));
    }

    /** Whether a {@link Domain} has room for all its axes. */
    public boolean fitsDomain() {
        return rank() <= INNERMOST_FIRST.size();
    }

    /** The axis of the domain on which one of its own lies, if it {@link #fitsDomain}. */
    public Axis place(int axis) {
        return axis == 0 ? Axis.N : INNERMOST_FIRST.get(rank() - 1 - order.indexOf(axis));
    }

    public Domain domain() {
        if (!fitsDomain()) {
            throw new IllegalStateException(this + " has more axes than a domain");
        }
        ToIntFunction<Axis> extent = place -> order.stream()
                .filter(axis -> place(axis) == place)
                .mapToInt(this::extent)
                .findFirst()
                .orElse(1);
        return new Domain(size(0), extent.applyAsInt(Axis.H), extent.applyAsInt(Axis.W), width);
    }

    /** Those of a dense tensor, by axis; 0 where there is only one position. */
    public long[] strides() {
        long[] strides = new long[rank()];
        long stride = 1;
        for (int i = rank() - 1; i >= 0; i--) {
            int axis = order.get(i);
            strides[axis] = extent(axis) == 1 ? 0 : stride;
            stride *= extent(axis);
        }
        return strides;
    }

    /** Those of a view over it, by axis. The view must have no divisors. */
    public long[] strides(View view) {
        List<Long> all = new ArrayList<>(view.outer());
        all.addAll(List.of(view.n().stride(), view.h().stride(), view.w().stride(), view.channelStride()));
        long[] strides = new long[rank()];
        order.forEach(axis -> strides[axis] = extent(axis) == 1 ? 0 : all.get(slot(axis)));
        return strides;
    }

    public View view(Slice slice, long[] strides) {
        long[] all = new long[Math.max(INNERMOST_FIRST.size(), rank())];
        order.forEach(axis -> all[slot(axis)] = extent(axis) == 1 ? 0 : strides[axis]);
        int n = all.length - INNERMOST_FIRST.size();
        return new View(
                slice,
                View.Walk.by(all[n]),
                View.Walk.by(all[n + 1]),
                View.Walk.by(all[n + 2]),
                all[n + 3],
                Arrays.stream(all, 0, n).boxed().toList());
    }

    public View dense(Slice slice) {
        return view(slice, strides());
    }

    /** Where a view keeps an axis's stride, counting from its outermost. */
    private int slot(int axis) {
        return axis == 0 ? 0 : order.indexOf(axis) + Math.max(0, INNERMOST_FIRST.size() - rank());
    }
}
