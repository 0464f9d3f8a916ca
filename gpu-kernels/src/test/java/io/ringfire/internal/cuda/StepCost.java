package io.ringfire.internal.cuda;

import io.ringfire.internal.cuda.kernel.Kernels;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.PointwiseStep;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What Ringfire's own kernels cost in one training step at batch 512 in bf16, counted from the plan. cuDNN's launches,
 * traffic and workspace are not included.
 *
 * @param trafficBytes the elements of the plan's buffers that each step loads and stores, as if no cache outlived a step
 * @param memoryBytes the arena, the weights, their gradients and the optimizer's state, with one batch of stored rows
 */
record StepCost(int launches, long trafficBytes, long memoryBytes) {
    private static final int BATCH = 512;

    static Plan plan(String network) {
        Graph graph = Zoo.graph(network);
        return new Planner(new StateLayout(graph, Precision.BF16, 8), Placement.alone(BATCH))
                .train(new StoredRows("rows", BATCH, StoredRows.none(graph).inputTypes()), Zoo.TRAINING);
    }

    static StepCost of(Plan plan) {
        return new StepCost(
                new Kernels(Slice::byteOffset)
                        .of(plan).values().stream().mapToInt(List::size).sum(),
                plan.steps().stream().mapToLong(StepCost::traffic).sum(),
                plan.bytes());
    }

    private static long traffic(Step step) {
        if (step instanceof PointwiseStep pointwise) {
            List<Slice> sums = step instanceof ReduceStep reduce
                    ? reduce.sums().stream().map(ReduceStep.Sum::target).toList()
                    : List.of();
            if (step instanceof RowReduceStep rows) {
                sums = rows.results().stream()
                        .map(result -> result.target().slice())
                        .toList();
            }
            return loaded(pointwise.values(), pointwise.domain())
                    + stored(pointwise.stores(), pointwise.domain())
                    + whole(sums);
        } else if (step instanceof PoolStep pool) {
            return loaded(List.of(pool.value()), pool.pooling().input()) + whole(step.writes());
        }
        return step instanceof ConvolutionStep ? 0 : whole(step.reads()) + whole(step.writes());
    }

    private static long whole(List<Slice> slices) {
        return slices.stream().mapToLong(Slice::bytes).sum();
    }

    private static long loaded(List<Expr> values, Domain domain) {
        return new Tape(values)
                .loads().stream().mapToLong(view -> reached(view, domain)).sum();
    }

    private static long stored(List<MapStep.Store> stores, Domain domain) {
        return stores.stream()
                .mapToLong(store -> reached(store.target(), domain))
                .sum();
    }

    private static long reached(View view, Domain domain) {
        return places(view.n(), domain.n())
                * places(view.h(), domain.h())
                * places(view.w(), domain.w())
                * (view.channelStride() == 0 ? 1 : domain.c())
                * view.slice().type().bytes();
    }

    private static long places(View.Walk walk, int length) {
        return IntStream.range(0, length).mapToLong(walk::offset).distinct().count();
    }
}
