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

/** Ops of one element. Apart from dropout's mask they emit nothing: each is an expression in whichever step reads it. */
final class PointwiseRules {
    private PointwiseRules() {}

    static Site.Lowered activation(Site site, ActivationOp op) {
        Value x = site.input(0);
        return switch (op.kind()) {
            case RELU -> {
                Value y = x.with(x.expr().max(0));
                // Input and output have the same sign. An input of one pass is read by the step beside this anyway.
                yield lowered(site, y, dy -> dy.where(Expr.ZERO.less(x.passes() <= 1 ? x.expr() : y.expr())));
            }
            case RELU6 -> {
                Value y = x.with(x.expr().max(0).min(6));
                yield lowered(site, y, dy -> {
                    Expr either = x.passes() <= 1 ? x.expr() : y.expr();
                    return dy.where(Expr.ZERO.less(either)).where(either.less(Expr.of(6)));
                });
            }
            case SIGMOID -> {
                Value y = x.with(Regions.withoutPadding(
                        x.expr().apply(Fn.SIGMOID), site.outputShape().channels(), x.domain()));
                yield lowered(site, y, dy -> dy.times(sigmoidSlope(y.expr())));
            }
            case TANH -> {
                Value y = x.with(x.expr().apply(Fn.TANH));
                yield lowered(site, y, dy -> dy.times(Expr.ONE.minus(y.expr().times(y.expr()))));
            }
            case GELU ->
                lowered(
                        site,
                        x.with(x.expr().apply(Fn.GELU)),
                        dy -> dy.times(x.expr().apply(Fn.GELU_SLOPE)));
        };
    }

    /** From the sigmoid's own value. */
    static Expr sigmoidSlope(Expr sigmoid) {
        return sigmoid.times(Expr.ONE.minus(sigmoid));
    }

    static Site.Lowered leakyRelu(Site site, LeakyReluOp op) {
        Value x = site.input(0);
        UnaryOperator<Expr> leak = value -> value.times(Expr.ZERO.less(x.expr()).select(Expr.ONE, Expr.of(op.slope())));
        return lowered(site, x.with(leak.apply(x.expr())), leak);
    }

    static Site.Lowered dropout(Site site, DropoutOp op) {
        Value x = site.input(0);
        if (!site.isTraining() || op.probability() == 0) {
            return lowered(site, x, UnaryOperator.identity());
        }
        Slice mask = site.emit.temporary(DataType.U8, x.domain().points());
        site.emit.add(new MaskStep(
                site.emit.label(),
                x.domain(),
                site.outputShape().channels(),
                op.probability(),
                site.node.name().hashCode(),
                site.picks(),
                mask));
        // A product and not a choice, so that a NaN that is dropped still shows.
        Expr factor = Expr.load(View.dense(mask, x.domain())).times(1 / (1 - op.probability()));
        return lowered(site, x.with(x.expr().times(factor)), dy -> dy.times(factor));
    }

    static Site.Lowered scale(Site site, ScaleOp op) {
        Value x = site.input(0);
        return lowered(site, x.with(x.expr().times(op.factor())), dy -> dy.times(op.factor()));
    }

    private static Site.Lowered lowered(Site site, Value output, UnaryOperator<Expr> gradient) {
        return new Site.Lowered(output, dy -> site.passGradient(0, () -> dy.with(gradient.apply(dy.expr()))));
    }
}
