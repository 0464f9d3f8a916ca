package io.ringfire.internal.planner.emit;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import java.util.List;
import java.util.stream.IntStream;

/** Plans sums and maxima over any of a value's axes. Results keep those axes with size 1, and are in the arithmetic type. */
public final class Reducer {
    private Reducer() {}

    /** Sums over the axes on which those sizes are 1. */
    public static Value sumTo(Emitter emit, Value x, List<Integer> sizes) {
        return reduce(
                emit,
                x,
                IntStream.range(0, sizes.size())
                        .filter(axis -> sizes.get(axis) == 1)
                        .boxed()
                        .toList(),
                false);
    }

    /** Only a sum may take the batch axis. */
    public static Value reduce(Emitter emit, Value x, List<Integer> axes, boolean maximum) {
        Layout layout = x.layout();
        List<Integer> left = layout.order().stream()
                .filter(axis -> axes.contains(axis) && layout.size(axis) > 1)
                .toList();
        if (left.isEmpty()) {
            return x;
        }
        int last = left.get(left.size() - 1);
        Value part = maximum || last == layout.innermost() ? overRows(emit, x, last, maximum) : overRun(emit, x, left);
        return reduce(emit, part.withWide(true), axes, maximum);
    }

    private static Value overRows(Emitter emit, Value x, int axis, boolean maximum) {
        Layout loops = x.layout().withInnermost(axis);
        Expr term = Movement.as(emit, x, loops).expr();
        Layout result = loops.withSize(axis, 1);
        Slice slice = emit.temporary(emit.arithmetic(), result.points());
        emit.reduceRows(loops, maximum, result.dense(slice), term);
        return Value.in(slice, result);
    }

    /** Sums the innermost run of those axes that are neighbours in memory. */
    private static Value overRun(Emitter emit, Value x, List<Integer> axes) {
        Layout layout = x.layout();
        Layout result = layout;
        int position = layout.order().indexOf(axes.get(axes.size() - 1));
        long inner = layout.order().stream()
                .skip(position + 1L)
                .mapToLong(layout::extent)
                .reduce(1, (a, b) -> a * b);
        for (;
                position >= 0
                        && (axes.contains(layout.order().get(position))
                                || layout.size(layout.order().get(position)) == 1);
                position--) {
            result = result.withSize(layout.order().get(position), 1);
        }
        int outer = Math.toIntExact(result.points() / inner);
        Slice sums = emit.temporary(emit.arithmetic(), result.points());
        boolean direct = layout.fitsDomain() && inner == layout.width();
        if (direct && outer == 1) {
            emit.sumPerChannel(x.domain(), emit.arithmetic(), List.of(new ReduceStep.Sum(sums, x.expr())));
        } else if (direct && position == 0) {
            emit.sumPerRow(x.domain(), sums, x.expr());
        } else {
            Domain domain =
                    new Domain(outer, 1, Math.toIntExact(layout.points() / result.points()), Math.toIntExact(inner));
            emit.sumPerRow(domain, sums, Expr.load(View.dense(emit.store(x), domain)));
        }
        return Value.in(sums, result);
    }
}
