package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Pooling;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/**
 * Moves a max pool ahead of the batch norm and ReLU before it. Those two are monotonic in each channel: increasing if
 * the norm's weight is positive, and decreasing if it is negative. A window's maximum can therefore be found in the
 * norm's input. Only the maxima are normalised, and only they enter the sums of the backward pass.
 *
 * <p>All expressions here are over the pool's output, with one for each position in the window, or <i>tap</i>.
 */
final class EarlyPool {
    /** Each tap is an operand of its own, and takes registers. */
    private static final int MAX_TAPS = 4;

    private final Pooling pooling;
    private final List<Expr> taps;
    private final Expr winner;

    /** Whether the windows are small and tile the input, and each tap of the input can be written as an expression. */
    static boolean suits(Pooling pooling, Expr input) {
        return pooling.windowArea() > 1
                && pooling.windowArea() <= MAX_TAPS
                && pooling.height().tiles(pooling.input().h())
                && pooling.width().tiles(pooling.input().w())
                && new Tape(List.of(input)).nodes().stream().noneMatch(EarlyPool::dependsOnPosition);
    }

    private static boolean dependsOnPosition(Expr node) {
        return (node instanceof Expr.Index index && (index.axis() == Axis.H || index.axis() == Axis.W))
                || (node instanceof Expr.Load load
                        && (load.view().h().divisor() > 1 || load.view().w().divisor() > 1));
    }

    EarlyPool(Pooling pooling, Expr input, Expr weight) {
        this.pooling = pooling;
        taps = IntStream.range(0, pooling.windowArea())
                .mapToObj(tap -> input.replaceLoads(load -> Expr.load(at(load.view(), tap))))
                .toList();
        Expr largest = taps.stream().reduce((a, b) -> a.apply(Fn.MAX, b)).orElseThrow();
        Expr smallest = taps.stream().reduce((a, b) -> a.apply(Fn.MIN, b)).orElseThrow();
        // With a weight of 0 all taps give the same output, and the first wins.
        winner = Expr.ZERO.less(weight).select(largest, weight.less(Expr.ZERO).select(smallest, taps.get(0)));
    }

    Domain domain() {
        return pooling.output();
    }

    List<Expr> taps() {
        return taps;
    }

    /** The input's value at the tap that wins. */
    Expr winner() {
        return winner;
    }

    /**
     * The stores that fill a tensor shaped like the input. Each tap gets a function of its own value and its share of
     * {@code routed}, all of which goes to the first tap that wins.
     */
    List<MapStep.Store> scatter(Slice target, Expr routed, BinaryOperator<Expr> function) {
        List<MapStep.Store> stores = new ArrayList<>();
        Expr left = routed;
        for (int tap = 0; tap < taps.size(); tap++) {
            Expr wins = taps.get(tap).apply(Fn.EQUAL, winner);
            Expr share = tap == taps.size() - 1 ? left : left.where(wins);
            stores.add(new MapStep.Store(
                    at(View.dense(target, pooling.input()), tap), function.apply(taps.get(tap), share)));
            left = wins.select(Expr.ZERO, left);
        }
        return stores;
    }

    /** One tap of each window of a view over the input. */
    private View at(View view, int tap) {
        int width = pooling.width().size();
        long first = view.h().offset(tap / width) + view.w().offset(tap % width);
        return new View(
                view.slice().part(first, view.slice().elements() - first),
                view.n(),
                View.Walk.by(view.h().stride() * pooling.height().size()),
                View.Walk.by(view.w().stride() * width),
                view.channelStride());
    }
}
