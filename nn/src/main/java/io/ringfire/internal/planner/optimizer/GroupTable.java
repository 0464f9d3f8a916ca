package io.ringfire.internal.planner.optimizer;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.UpdateRule;
import java.util.Arrays;

/**
 * The parameter groups as a device table. It has a rate factor, a weight decay and a step count for each line (a
 * fixed-size block) of the trained weights. A line belongs to one tensor only, so a single step can update all groups.
 */
public final class GroupTable {
    private static final int COLUMNS = 3;

    /** The clock of the lines that {@link Muon} changes. */
    private static final int MUON = -1;

    private final StateLayout state;
    private final long firstLine;

    /** For expressions over the lines of the trained weights from that one on. */
    GroupTable(StateLayout state, long firstLine) {
        this.state = state;
        this.firstLine = firstLine;
    }

    /** Fills the table, if the rule has groups. */
    public static void send(StateLayout state, UpdateRule rule, Workspace workspace) {
        if (rule.groups().isEmpty() || state.gradients().elements() == 0) {
            return;
        }
        Slice table = table(state);
        int lines = (int) (table.elements() / COLUMNS);
        double[] values = new double[COLUMNS * lines];
        rule.settings(state.graph()).forEach((weight, settings) -> {
            if (state.isTrained(weight.name())) {
                Slice part = state.part(state.weights(), weight.name());
                int first = (int) (part.byteOffset() / part.type().bytes() / StateLayout.LINE);
                int end = first + (int) ((part.elements() - 1) / StateLayout.LINE + 1);
                double[] row = {
                    settings.rateFactor(), settings.weightDecay(), settings.muon() == null ? rule.clock(settings) : MUON
                };
                for (int column = 0; column < COLUMNS; column++) {
                    Arrays.fill(values, column * lines + first, column * lines + end, row[column]);
                }
            }
        });
        workspace.write(table, table.type().encode(values));
    }

    Expr rate(UpdateRule rule, StepInputs stepInputs) {
        Expr rate = stepInputs.rate(0);
        for (int clock = 1; clock <= rule.spans().size(); clock++) {
            rate = column(2).apply(Fn.EQUAL, Expr.of(clock)).select(stepInputs.rate(clock), rate);
        }
        return rate.times(column(0));
    }

    Expr weightDecay() {
        return column(1);
    }

    Expr isNotMuon() {
        return Expr.of(MUON).less(column(2));
    }

    private Expr column(int which) {
        long lines = table(state).elements() / COLUMNS;
        return Expr.load(View.strided(table(state).part(which * lines + firstLine, lines - firstLine), 0, 0, 1, 0));
    }

    private static Slice table(StateLayout state) {
        return Slice.of(
                "parameter groups",
                Buffer.Lifetime.LASTING,
                state.precision().arithmetic(),
                COLUMNS * state.gradients().elements() / StateLayout.LINE);
    }
}
