package io.ringfire.internal.planner.rules;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.ActivationOp;
import io.ringfire.internal.graph.DropoutOp;
import io.ringfire.internal.graph.LeakyReluOp;
import io.ringfire.internal.graph.ScaleOp;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Fn;
import io.ringfire.internal.plan.MaskStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;
import java.util.function.UnaryOperator;

/**
 * Plans element-wise ops. Each becomes an expression inside the step that reads it; only dropout's mask needs a step of
 * its own.
 */
final class PointwiseRules {
    private PointwiseRules() {}

    static LoweringContext.Lowered activation(LoweringContext context, ActivationOp op) {
        Value x = context.input(0);
        return switch (op.kind()) {
            case RELU -> {
                Value y = x.with(x.expr().max(0));
                // Input and output have the same sign. An input of one pass is read by the step beside this anyway.
                yield lowered(context, y, dy -> dy.where(Expr.ZERO.less(x.passes() <= 1 ? x.expr() : y.expr())));
            }
            case RELU6 -> {
                Value y = x.with(x.expr().max(0).min(6));
                yield lowered(context, y, dy -> {
                    Expr either = x.passes() <= 1 ? x.expr() : y.expr();
                    return dy.where(Expr.ZERO.less(either)).where(either.less(Expr.of(6)));
                });
            }
            case SIGMOID -> {
                Value y = x.with(Regions.withoutPadding(
                        x.expr().apply(Fn.SIGMOID), context.outputShape().channels(), x.domain()));
                yield lowered(context, y, dy -> dy.times(sigmoidSlope(y.expr())));
            }
            case TANH -> {
                Value y = x.with(x.expr().apply(Fn.TANH));
                yield lowered(context, y, dy -> dy.times(Expr.ONE.minus(y.expr().times(y.expr()))));
            }
            case GELU ->
                lowered(
                        context,
                        x.with(x.expr().apply(Fn.GELU)),
                        dy -> dy.times(x.expr().apply(Fn.GELU_SLOPE)));
        };
    }

    /** From the sigmoid's own value. */
    static Expr sigmoidSlope(Expr sigmoid) {
        return sigmoid.times(Expr.ONE.minus(sigmoid));
    }

    static LoweringContext.Lowered leakyRelu(LoweringContext context, LeakyReluOp op) {
        Value x = context.input(0);
        UnaryOperator<Expr> leak = value -> value.times(Expr.ZERO.less(x.expr()).select(Expr.ONE, Expr.of(op.slope())));
        return lowered(context, x.with(leak.apply(x.expr())), leak);
    }

    static LoweringContext.Lowered dropout(LoweringContext context, DropoutOp op) {
        Value x = context.input(0);
        if (!context.isTraining() || op.probability() == 0) {
            return lowered(context, x, UnaryOperator.identity());
        }
        Slice mask = context.emit.temporary(DataType.U8, x.domain().points());
        context.emit.add(new MaskStep(
                context.emit.label(),
                x.domain(),
                context.outputShape().channels(),
                op.probability(),
                context.node.name().hashCode(),
                context.picks(),
                mask));
        // A product and not a choice, so that a NaN that is dropped still shows.
        Expr factor = Expr.load(View.dense(mask, x.domain())).times(1 / (1 - op.probability()));
        return lowered(context, x.with(x.expr().times(factor)), dy -> dy.times(factor));
    }

    static LoweringContext.Lowered scale(LoweringContext context, ScaleOp op) {
        Value x = context.input(0);
        return lowered(context, x.with(x.expr().times(op.factor())), dy -> dy.times(op.factor()));
    }

    private static LoweringContext.Lowered lowered(
            LoweringContext context, Value output, UnaryOperator<Expr> gradient) {
        return new LoweringContext.Lowered(
                output, dy -> context.passGradient(0, () -> dy.with(gradient.apply(dy.expr()))));
    }
}
