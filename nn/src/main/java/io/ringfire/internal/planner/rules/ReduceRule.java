package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.ReduceOp;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Reducer;
import io.ringfire.internal.planner.emit.Value;
import java.util.List;
import java.util.function.UnaryOperator;

/** Plans a sum or a maximum over some of a row's axes. */
final class ReduceRule {
    private ReduceRule() {}

    static LoweringContext.Lowered lower(LoweringContext context, ReduceOp op) {
        Emitter emit = context.emit;
        Value x = context.input(0);
        List<Integer> axes =
                op.axesOf(context.inputShape(0)).stream().map(axis -> axis + 1).toList();
        boolean maximum = op.kind() == ReduceOp.Kind.MAX;
        if (maximum && context.wantsGradient(0)) {
            // The backward pass must find the very number that won.
            emit.store(x);
        }
        Value y = Reducer.reduce(emit, x, axes, maximum);
        UnaryOperator<Value> repeated = small -> Movement.as(emit, small, x.layout());
        return new LoweringContext.Lowered(
                y,
                dy -> context.passGradient(0, () -> {
                    if (!maximum) {
                        return repeated.apply(dy);
                    }
                    Value wins = x.with(Movement.withoutPadding(
                            x.expr().apply(Fn.EQUAL, repeated.apply(y).expr()), x.layout()));
                    Expr ties = repeated.apply(Reducer.reduce(emit, wins, axes, false))
                            .expr();
                    return x.with(repeated.apply(dy).expr().over(ties).where(wins.expr()));
                }));
    }
}
