package io.ringfire.internal.train;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.TestTimeAugmentation;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.HeldOutMetric;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.StepReport;
import io.ringfire.internal.planner.layout.Totals;
import io.ringfire.internal.train.data.RowReader;
import io.ringfire.internal.train.data.Shard;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.PlanRunner;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.TrainingSpec;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Scores a held-out set between epochs. Each replica takes an even, contiguous share of it. */
record Evaluation(
        Share share, Shard shard, TrainingSpec spec, Map<TestTimeAugmentation, Plan> plans, boolean hasTotals) {
    /** How many batches the device may run ahead of the host. */
    private static final int IN_FLIGHT = 4;

    /** A rank's rows, in their stored order. Batches count from 0. */
    record Share(RowReader reader, long firstRow, long endRow, int slots) implements Shard.Order {
        static Share of(RowReader reader, Placement placement) {
            long rows = reader.rows();
            return new Share(
                    reader,
                    rows * placement.rank() / placement.ranks(),
                    rows * (placement.rank() + 1) / placement.ranks(),
                    placement.microSlots());
        }

        @Override
        public long[] rows(long batch) {
            return LongStream.range(firstRow + batch * slots, Math.min(endRow, firstRow + (batch + 1) * slots))
                    .toArray();
        }

        @Override
        public long lastBatch() {
            return (endRow - firstRow + slots - 1) / slots - 1;
        }

        @Override
        public long blockStart(int slot, long row) {
            return row;
        }

        @Override
        public int blockRows() {
            return 1;
        }
    }

    Map<TestTimeAugmentation, ProgramsByLength> compile(Planner planner, Workspace workspace) {
        Map<TestTimeAugmentation, ProgramsByLength> programs = new HashMap<>();
        plans.forEach((views, plan) -> programs.put(
                views,
                new ProgramsByLength(
                        planner,
                        spec.graph().lossInputs(),
                        each -> each.evaluate(shard.stored(), spec.objective(), views, spec.heldOutMetrics()),
                        plan,
                        workspace)));
        return programs;
    }

    EpochResult.Score run(
            TestTimeAugmentation views,
            Map<TestTimeAugmentation, ProgramsByLength> programs,
            PlanRunner runner,
            Workspace workspace,
            Collectives collectives,
            RankControl control) {
        StepInputs stepInputs = new StepInputs(share.slots(), views);
        Deque<Supplier<StepReport>> reports = new ArrayDeque<>();
        Totals totals = Totals.ZERO;
        Map<HeldOutMetric, double[]> counts = new EnumMap<>(HeldOutMetric.class);
        spec.heldOutMetrics()
                .forEach(metric -> counts.put(
                        metric,
                        new double
                                [(int) StepReport.counts(metric, spec.classes()).elements()]));
        long next = 0;
        while (next <= share.lastBatch() || !reports.isEmpty()) {
            control.advanced(RankControl.Phase.VALIDATING);
            if (next <= share.lastBatch() && reports.size() < IN_FLIGHT) {
                int longest = shard.pick(next, share.rows(next), stepInputs, workspace, control);
                stepInputs.send(workspace);
                ProgramsByLength.Compiled compiled =
                        requireNonNull(programs.get(views)).fitting(longest);
                runner.run(compiled.plan(), compiled.program());
                reports.add(StepReport.request(workspace));
                if (hasTotals) {
                    counts.forEach((metric, sums) -> {
                        double[] more = DataType.F64.decode(workspace.read(StepReport.counts(metric, spec.classes())));
                        Arrays.setAll(sums, i -> sums[i] + more[i]);
                    });
                }
                next++;
            } else {
                totals = totals.plus(reports.remove().get().totals());
            }
        }
        Totals all = Totals.of(collectives.sum(shard.stored().name(), (hasTotals ? totals : Totals.ZERO).toArray()));
        Map<String, Double> metrics = new HashMap<>(all.metrics(spec.objective()));
        counts.forEach((metric, sums) -> metrics.put(metric.key(), metric.of(collectives.sum(metric.key(), sums))));
        return new EpochResult.Score(share.reader().rows(), all.meanLoss(), metrics);
    }
}
