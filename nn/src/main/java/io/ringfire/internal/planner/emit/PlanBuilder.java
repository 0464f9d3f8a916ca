package io.ringfire.internal.planner.emit;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.PrimitiveGraph;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepInputs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The state that all passes share while one plan is being built. */
public final class PlanBuilder {
    public final Emitter emit;
    public final StateLayout state;
    public final PrimitiveGraph primitives;
    public final StepInputs stepInputs;
    public final PipelineMessages messages;
    public final @Nullable Probes probes;

    /** Changes to lasting state, which wait for the last section. Each is given whether the step is healthy. */
    public final List<Consumer<Expr>> updates = new ArrayList<>();

    /** With stages: for each node, a value with the layout and the type in which it crosses a cut. */
    public final Map<String, Value> forms = new HashMap<>();

    /** If set, batch norms use it in place of their own momentum. */
    public @Nullable Expr normMomentum;

    private final Set<Slice> started = new HashSet<>();
    private final List<Runnable> shares = new ArrayList<>();

    /** With probes, it looks for non-finite values in every output and gradient. */
    public PlanBuilder(StateLayout state, int slots, boolean fused, @Nullable Probes probes) {
        this.state = state;
        this.probes = probes;
        emit = new Emitter(state.precision(), fused);
        stepInputs = new StepInputs(slots);
        messages = new PipelineMessages(emit);
        primitives = new PrimitiveGraph(state.graph());
    }

    /**
     * Where to write one share of a sum that shared layers and micro-batches add to: the sum itself if that can be
     * done, and otherwise a buffer for {@link #addShares}.
     */
    public Slice share(Slice sum, DataType type) {
        boolean first = started.add(sum);
        if (first && type == sum.type()) {
            return sum;
        }
        Slice share = emit.temporary(type, sum.elements());
        int line = sum.elements() % StateLayout.LINE == 0 ? StateLayout.LINE : (int) sum.elements();
        Domain flat = new Domain(1, 1, (int) (sum.elements() / line), line);
        Expr before = first ? Expr.ZERO : Expr.load(View.dense(sum, flat));
        shares.add(() -> emit.map(
                flat, View.dense(sum, flat), Expr.load(View.dense(share, flat)).plus(before)));
        return share;
    }

    /** Adds the shares that have been written to their sums. */
    public void addShares() {
        shares.forEach(Runnable::run);
        shares.clear();
    }
}
