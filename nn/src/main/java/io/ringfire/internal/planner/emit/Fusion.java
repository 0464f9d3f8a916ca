package io.ringfire.internal.planner.emit;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.PointwiseStep;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.Tape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Merges maps and reductions over the same domain into one step, which loads shared inputs once. A step is moved
 * earlier only past steps that it does not depend on.
 */
public final class Fusion {
    /** The most steps that a step may move up. Moving keeps its results in memory for longer. */
    private static final int REACH = 8;

    /** A map of this many points costs less than its launch, so it is merged even without a common input. */
    private static final long FEW_POINTS = 1 << 16;

    /** A backend can cut a large map into pieces, but not a reduction. */
    private static final int MAX_REDUCTION_OPERANDS = 24;

    private Fusion() {}

    /** For the steps of one section. */
    public static List<Step> of(List<Step> steps) {
        List<StepAccesses> fused = new ArrayList<>();
        steps.forEach(step -> append(fused, StepAccesses.of(step)));
        return fused.stream().map(StepAccesses::step).toList();
    }

    /** Of the steps that it could join, it joins the earliest, so that the steps that depend on it can follow. */
    private static void append(List<StepAccesses> fused, StepAccesses next) {
        int position = fused.size();
        Step result = null;
        for (int i = fused.size() - 1; i >= Math.max(0, fused.size() - REACH); i--) {
            Step merged = merge(fused.get(i), next);
            if (merged != null) {
                position = i;
                result = merged;
            }
            if (fused.get(i).conflictsWith(next)) {
                break;
            }
        }
        if (result == null) {
            fused.add(next);
        } else {
            fused.set(position, StepAccesses.of(result));
        }
    }

    private static @Nullable Step merge(StepAccesses earlier, StepAccesses later) {
        if (!(earlier.step() instanceof PointwiseStep first && later.step() instanceof PointwiseStep second)
                || !first.domain().equals(second.domain())
                || first.arithmetic() != second.arithmetic()) {
            return null;
        }
        if (first instanceof MapStep && second instanceof MapStep) {
            boolean pays = first.domain().points() <= FEW_POINTS
                    || first.label().equals(second.label())
                    || shareATensor(earlier, later, first.domain().points());
            return pays && !earlier.conflictsWith(later)
                    ? new MapStep(
                            first.label(), first.domain(), first.arithmetic(), join(first.stores(), second.stores()))
                    : null;
        }
        if (second instanceof RowReduceStep rows) {
            return merge(earlier, later, first, rows);
        }
        if (first instanceof RowReduceStep
                || !(second instanceof ReduceStep reduce)
                || earlier.operands() + later.operands() > MAX_REDUCTION_OPERANDS
                || StepAccesses.overlap(earlier.reads(), earlier.writes())
                || !shareATensor(earlier, later, first.domain().points())
                || (first instanceof ReduceStep before && !before.groupsRowsLike(reduce))) {
            return null;
        }
        ReduceStep inlined = inline(first.stores(), reduce);
        if (earlier.conflictsWith(StepAccesses.of(inlined))) {
            return null;
        }
        return inlined.with(
                first instanceof ReduceStep before ? join(before.sums(), inlined.sums()) : inlined.sums(),
                join(first.stores(), inlined.stores()));
    }

    /** A reduction over rows loads values that were rounded when stored, since a later step may compare them with its maximum. */
    private static @Nullable Step merge(
            StepAccesses earlier, StepAccesses later, PointwiseStep first, RowReduceStep second) {
        if (first instanceof ReduceStep
                || StepAccesses.overlap(earlier.reads(), earlier.writes())
                || earlier.operands() + later.operands() > MAX_REDUCTION_OPERANDS) {
            return null;
        }
        Map<Expr, Expr> values = new HashMap<>();
        first.stores().stream()
                .filter(store -> store.target().slice().type() == second.arithmetic())
                .forEach(store -> values.put(Expr.load(store.target()), store.value()));
        List<RowReduceStep.Result> results = second.results().stream()
                .map(result -> new RowReduceStep.Result(
                        result.maximum(),
                        result.target(),
                        result.term().replaceLoads(load -> values.getOrDefault(load, load))))
                .toList();
        RowReduceStep inlined =
                new RowReduceStep(second.label(), second.domain(), second.arithmetic(), results, second.stores());
        boolean pays = first.domain().points() <= FEW_POINTS
                || first.label().equals(second.label())
                || shareATensor(earlier, later, first.domain().points());
        return !pays || earlier.conflictsWith(StepAccesses.of(inlined))
                ? null
                : new RowReduceStep(
                        second.label(),
                        second.domain(),
                        second.arithmetic(),
                        first instanceof RowReduceStep before ? join(before.results(), results) : results,
                        join(first.stores(), second.stores()));
    }

    /** Whether the later step reads a full-size temporary that the earlier one reads or writes. */
    private static boolean shareATensor(StepAccesses earlier, StepAccesses later, long points) {
        List<Slice> tensors = later.reads().stream()
                .filter(slice -> slice.elements() >= points && slice.buffer().lifetime() == Buffer.Lifetime.STEP)
                .toList();
        return StepAccesses.overlap(tensors, earlier.reads()) || StepAccesses.overlap(tensors, earlier.writes());
    }

    /**
     * Makes a reduction compute the stored values in place of loading them, which skips their rounding. A sum of squares
     * keeps its loads of rounded values: a channel's variance must be that of the numbers that it will normalise.
     */
    private static ReduceStep inline(List<MapStep.Store> stores, ReduceStep reduce) {
        boolean squares = new Tape(reduce.terms())
                .nodes().stream()
                        .anyMatch(node -> node instanceof Expr.Apply apply
                                && apply.fn() == Fn.MULTIPLY
                                && apply.arguments()
                                        .get(0)
                                        .equals(apply.arguments().get(1)));
        Map<Expr, Expr> values = new HashMap<>();
        stores.stream()
                .filter(store -> !squares || store.target().slice().type() == reduce.arithmetic())
                .forEach(store -> values.put(Expr.load(store.target()), store.value()));
        return reduce.with(
                reduce.sums().stream()
                        .map(sum -> new ReduceStep.Sum(
                                sum.target(), sum.term().replaceLoads(load -> values.getOrDefault(load, load))))
                        .toList(),
                reduce.stores());
    }

    private static <T> List<T> join(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
