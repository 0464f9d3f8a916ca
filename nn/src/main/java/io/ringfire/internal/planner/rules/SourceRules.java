package io.ringfire.internal.planner.rules;

import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.ConstantOp;
import io.ringfire.internal.graph.DropoutOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.ParameterOp;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MaskStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Value;
import java.util.EnumMap;
import java.util.Map;

/** Plans the primitives that read no other value, and dropout, which reads its mask. */
final class SourceRules {
    private SourceRules() {}

    static LoweringContext.Lowered constant(LoweringContext context, ConstantOp op) {
        Layout layout = context.rowMajor();
        return LoweringContext.Lowered.fixed(
                op.values().size() == 1
                        ? Value.of(layout, Expr.of(op.values().get(0)))
                        : Value.in(Slice.constant(op.values()), layout));
    }

    static LoweringContext.Lowered iota(LoweringContext context) {
        return LoweringContext.Lowered.fixed(Value.of(context.rowMajor(), Expr.index(Axis.C)));
    }

    static LoweringContext.Lowered parameter(LoweringContext context, ParameterOp op) {
        Layout layout = context.rowMajor();
        return new LoweringContext.Lowered(Value.in(context.parameter(op.role()), layout), dy -> {
            Expr gradient = dy.expr();
            context.emit.map(
                    layout, layout.dense(context.gradientTarget(op.role(), context.emit.arithmetic())), gradient);
        });
    }

    static int salt(Node node) {
        return node.name().hashCode();
    }

    static LoweringContext.Lowered dropout(LoweringContext context, DropoutOp op) {
        Value x = context.input(0);
        if (!context.isTraining() || op.probability() == 0) {
            return new LoweringContext.Lowered(x, dy -> context.passGradient(0, () -> dy));
        }
        Layout layout = x.layout();
        Map<Axis, Integer> moves = new EnumMap<>(Axis.class);
        for (int axis = layout.rank() - 1, move = 1;
                axis > 0;
                move *= requireNonNullElse(op.pitch(), layout.size(axis--))) {
            moves.put(layout.place(axis), move);
        }
        Slice mask = context.emit.temporary(DataType.U8, layout.points());
        context.emit.add(new MaskStep(
                context.emit.label(),
                x.domain(),
                layout.size(layout.innermost()),
                op.probability(),
                salt(context.node),
                new MaskStep.Numbering(
                        moves.getOrDefault(Axis.H, 0), moves.getOrDefault(Axis.W, 0), moves.getOrDefault(Axis.C, 0)),
                context.picks(),
                mask));
        // A product and not a choice, so that a NaN that is dropped still shows.
        Expr factor = Expr.load(layout.dense(mask)).times(1 / (1 - op.probability()));
        return new LoweringContext.Lowered(
                x.with(x.expr().times(factor)),
                dy -> context.passGradient(0, () -> dy.with(dy.expr().times(factor))));
    }
}
