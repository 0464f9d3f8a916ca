package io.ringfire.internal.planner;

import io.ringfire.internal.graph.Views;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Draft;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.planner.rules.Pass;
import java.util.List;

/** A forward pass for each of a micro-batch's {@link Views}; the feed holds their slots one view after another. */
final class Averaging {
    private Averaging() {}

    /** Returns the pass over the rows as they are. If the trained output is wanted, its value there is the views' mean. */
    static Pass forward(Planner planner, StoredRows rows, List<String> nodes, Views views) {
        StateLayout state = planner.state();
        String output = state.graph().trainedOutput();
        int slots = planner.placement().microSlots();
        List<Views.Look> looks = views.looks();
        Draft draft = new Draft(state, slots * looks.size(), planner.options().fused(), null);
        Pass plain = new Pass(draft, 0, slots, null);
        plain.forward(nodes, rows, false);
        if (looks.size() == 1 || !nodes.contains(output)) {
            return plain;
        }
        Expr sum = Expr.ZERO;
        for (int i = 0; i < looks.size(); i++) {
            Pass pass = plain;
            if (i > 0) {
                pass = new Pass(draft, i * slots, slots, null);
                pass.forward(List.of(output), rows, true);
            }
            if (state.stage().isLast()) {
                Domain domain = pass.value(output).domain();
                draft.emit.label("mean of the views");
                Slice soFar = draft.emit.temporary(draft.emit.arithmetic(), domain.points());
                draft.emit.map(
                        domain,
                        View.dense(soFar, domain),
                        pass.value(output).expr().times(looks.get(i).weight()).plus(sum));
                sum = Expr.load(View.dense(soFar, domain));
            }
        }
        if (state.stage().isLast()) {
            plain.replace(output, sum);
        }
        return plain;
    }
}
