package io.ringfire.internal.planner;

import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Stage;
import io.ringfire.internal.graph.Views;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Draft;
import io.ringfire.internal.planner.emit.Probes;
import io.ringfire.internal.planner.emit.Recomputation;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.planner.layout.Feed;
import io.ringfire.internal.planner.layout.NormGroups;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.PlanOptions;
import io.ringfire.internal.planner.layout.Report;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepSpec;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.planner.layout.Totals;
import io.ringfire.internal.planner.optimizer.Buckets;
import io.ringfire.internal.planner.optimizer.Update;
import io.ringfire.internal.planner.optimizer.Verdict;
import io.ringfire.internal.planner.rules.Losses;
import io.ringfire.internal.planner.rules.Pass;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Makes one rank's plans: those of its layout's stage, in its placement's replica. Equal arguments give equal plans, and no device is needed. */
public record Planner(StateLayout state, Placement placement, PlanOptions options) {

    /** Take the layout from {@link #state} afterwards: where the gradients lie depends on the placement. */
    public Planner {
        state = state.placed(placement);
    }

    public Planner(StateLayout state, Placement placement) {
        this(state, placement, PlanOptions.DEFAULT);
    }


    /** Gathers a batch, computes the loss and gradients, sums them over the ranks, updates, and writes a {@link Report}. */
    public Plan train(StoredRows rows, StepSpec training) {
        Draft draft = new Draft(state, placement.slots(), options.fused(), null);
        Update.plan(draft, placement, training, rows.weighted(), gradients(draft, rows, training));
        Plan plan = draft.emit.finish();
        // Stored rows are left out, so that the plan does not depend on whether they are resident or streamed.
        long bytes = plan.arena().bytes() + state.bytes(training.rule());
        return Recomputation.of(plan, bytes - options.recomputeAboveBytes());
    }

    /** A training step without its update, unfused, that fills in the probes. It still sets the report's fault. */
    public Plan diagnose(StoredRows rows, StepSpec training, Probes probes) {
        Draft draft = new Draft(state, placement.slots(), false, probes);
        gradients(draft, rows, training);
        return draft.emit.finish();
    }

    /**
     * Micro-batches follow each other in one plan. A stage's forward passes run ahead of its backward passes by the number
     * of stages after it, and no further, so the memory of earlier micro-batches serves later ones.
     */
    private Verdict gradients(Draft draft, StoredRows rows, StepSpec training) {
        NormGroups.requireWhole(state.graph(), placement, training.normGroupSize());
        NormGroups groups = NormGroups.of(placement, training.normGroupSize());
        String output = state.graph().trainedOutput();
        draft.emit.label("signal");
        draft.emit.map(Domain.POINT, View.scalar(state.sums(), Report.SIGNAL), draft.feed.load(Feed.Scalar.SIGNAL));
        Buckets buckets = new Buckets(draft, options);
        Stage stage = state.stage();
        int lead = stage.all().count() - 1 - stage.index();
        Deque<Pass> inFlight = new ArrayDeque<>();
        for (int micro = 0; micro < placement.microBatches() + lead; micro++) {
            if (micro < placement.microBatches()) {
                Pass pass = new Pass(draft, micro * placement.microSlots(), placement.microSlots(), groups);
                pass.forward(List.of(output), rows, training.augment());
                if (stage.isLast()) {
                    pass.addGradient(
                            output,
                            Losses.plan(
                                    pass,
                                    rows,
                                    training.objective(),
                                    state.sums().part(0, Report.SIGNAL)));
                }
                inFlight.add(pass);
            }
            if (micro >= lead) {
                boolean sums = placement.ranks() > 1 && micro - lead == placement.microBatches() - 1;
                inFlight.remove().backward(sums ? buckets::finishedUpTo : end -> {});
            }
        }
        draft.conveyor.flush();
        if (placement.ranks() > 1) {
            buckets.await();
        }
        return Verdict.plan(draft, options.checked(), training.maxGradientNorm() != 0, placement.rank() == 0);
    }

    /** For one micro-batch of picked rows. The last stage writes its {@link Totals} to the {@link Report}. */
    public Plan evaluate(StoredRows rows, Objective objective) {
        return evaluate(rows, objective, Views.NONE);
    }

    /** The same, on the mean output over those views. It needs a {@link Feed} for them. */
    public Plan evaluate(StoredRows rows, Objective objective, Views views) {
        Pass pass = Averaging.forward(this, rows, List.of(state.graph().trainedOutput()), views);
        if (state.stage().isLast()) {
            Losses.plan(pass, rows, objective, Report.SLICE.part(0, Report.SIGNAL));
        }
        pass.draft.conveyor.flush();
        return pass.emit.finish();
    }

    /** Writes each of those nodes' values, for one micro-batch, to its {@link #output}. It needs a {@link Feed} for the network's views. */
    public Plan score(StoredRows rows, List<String> nodes) {
        Pass pass = Averaging.forward(this, rows, nodes, state.graph().views());
        for (String node : nodes) {
            pass.emit.label("output " + node);
            Shape shape = state.graph().shape(node);
            Value value = pass.value(node);
            pass.emit.map(
                    Regions.withChannels(value.domain(), shape.channels()),
                    Regions.channelsFirst(output(node), shape, shape.elements()),
                    value.expr());
        }
        return pass.emit.finish();
    }

    /** A scored node's values: a row for each slot, in PyTorch's order. */
    public Slice output(String node) {
        return Slice.of(
                "output " + node,
                Buffer.Lifetime.LASTING,
                state.precision().arithmetic(),
                (long) placement.microSlots() * state.graph().shape(node).elements());
    }
}
