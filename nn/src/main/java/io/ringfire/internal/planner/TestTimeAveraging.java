package io.ringfire.internal.planner;

import io.ringfire.internal.graph.TestTimeAugmentation;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.planner.emit.PlanBuilder;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.planner.rules.Pass;
import java.util.List;

/**
 * Plans one forward pass for each view of a {@link TestTimeAugmentation}, and averages them. The step inputs list the
 * slots of one view after another.
 */
final class TestTimeAveraging {
    private TestTimeAveraging() {}

    /** Returns the pass over the rows as they are. If the trained output is wanted, its value there is the views' mean. */
    static Pass forward(Planner planner, StoredRows rows, List<String> nodes, TestTimeAugmentation views) {
        StateLayout state = planner.state();
        String output = state.graph().trainedOutput();
        int slots = planner.placement().microSlots();
        List<TestTimeAugmentation.Look> looks = views.looks();
        PlanBuilder builder =
                new PlanBuilder(state, slots * looks.size(), planner.options().fused(), null);
        Pass plain = new Pass(builder, 0, slots, null);
        plain.forward(nodes, rows, false);
        if (looks.size() == 1 || !nodes.contains(output)) {
            return plain;
        }
        Expr sum = Expr.ZERO;
        for (int i = 0; i < looks.size(); i++) {
            Pass pass = plain;
            if (i > 0) {
                pass = new Pass(builder, i * slots, slots, null);
                pass.forward(List.of(output), rows, true);
            }
            if (state.stage().isLast()) {
                builder.emit.label("mean of the views");
                Value view = pass.value(output);
                Value soFar = view.with(view.expr().times(looks.get(i).weight()).plus(sum))
                        .withWide(true);
                builder.emit.store(soFar);
                sum = soFar.expr();
            }
        }
        if (state.stage().isLast()) {
            plain.replace(output, plain.value(output).with(sum));
        }
        return plain;
    }
}
