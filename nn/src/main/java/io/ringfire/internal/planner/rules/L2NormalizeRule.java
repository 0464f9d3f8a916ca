package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.L2NormalizeOp;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Fn;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;

/** Scales the channels at each position to length 1. */
final class L2NormalizeRule {
    private L2NormalizeRule() {}

    static LoweringContext.Lowered lower(LoweringContext context) {
        Emitter emit = context.emit;
        Value x = context.input(0);
        Expr length = dot(emit, x, x).apply(Fn.SQRT);
        Expr divisor = length.max(L2NormalizeOp.EPSILON);
        Expr y = x.expr().over(divisor);
        return new LoweringContext.Lowered(
                x.with(y),
                dy -> context.passGradient(0, () -> {
                    // Below the epsilon, the divisor is a constant.
                    Expr along = y.times(dot(emit, dy, x).over(divisor))
                            .where(Expr.of(L2NormalizeOp.EPSILON).less(length));
                    return dy.with(dy.expr().minus(along).over(divisor));
                }));
    }

    /** At each point, the sum over its position's channels of two values' product. */
    private static Expr dot(Emitter emit, Value a, Value b) {
        Domain domain = a.domain();
        Domain channels = new Domain(domain.n() * domain.h() * domain.w(), 1, domain.c(), 1);
        Expr product =
                Expr.load(View.dense(emit.store(a), channels)).times(Expr.load(View.dense(emit.store(b), channels)));
        return Expr.load(View.dense(emit.sumPerRow(channels, product), Regions.withChannels(domain, 1)));
    }
}
