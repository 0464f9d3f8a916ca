package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.CombineOp;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;

/** Adds, subtracts or multiplies two tensors. A repeated operand's gradient is summed over the repeats. */
final class CombineRule {
    private CombineRule() {}

    static LoweringContext.Lowered lower(LoweringContext context, CombineOp op) {
        Expr a = operand(context, 0);
        Expr b = operand(context, 1);
        Expr result = switch (op.kind()) {
            case ADD -> a.plus(b);
            case SUBTRACT -> a.minus(b);
            case MULTIPLY -> a.times(b);
        };
        int channels = context.outputShape().channels();
        if (context.inputShape(0).channels() != context.inputShape(1).channels()) {
            result = Regions.withoutPadding(result, channels, context.outputDomain());
        }
        return new LoweringContext.Lowered(new Value(context.outputDomain(), result), dy -> {
            if (context.wantsGradient(0) && context.wantsGradient(1) && dy.passes() > 1) {
                context.emit.store(dy);
            }
            context.passGradient(
                    0,
                    () -> shrink(
                            context,
                            0,
                            op.kind() == CombineOp.Kind.MULTIPLY
                                    ? dy.with(dy.expr().times(operand(context, 1)))
                                    : dy));
            context.passGradient(
                    1,
                    () -> shrink(
                            context,
                            1,
                            switch (op.kind()) {
                                case ADD -> dy;
                                case SUBTRACT -> dy.with(dy.expr().times(-1));
                                case MULTIPLY -> dy.with(dy.expr().times(operand(context, 0)));
                            }));
        });
    }

    /** An input as an expression over the output's domain. */
    private static Expr operand(LoweringContext context, int index) {
        Value value = context.input(index);
        if (context.inputShape(index).equals(context.outputShape())) {
            return value.expr();
        }
        View dense = View.dense(context.emit.store(value), value.domain());
        return Expr.load(new View(
                dense.slice(),
                dense.n(),
                dense.h(),
                dense.w(),
                context.inputShape(index).channels() == 1 ? 0 : 1));
    }

    /** Sums a gradient of the output's shape down to an input's, one axis at a time. */
    private static Value shrink(LoweringContext context, int index, Value gradient) {
        Shape shape = context.inputShape(index);
        if (shape.equals(context.outputShape())) {
            return gradient;
        }
        Domain now = gradient.domain();
        Slice slice = context.emit.store(gradient);
        if (shape.height() < now.h()) {
            slice = sumMiddleAxis(context, slice, now.n(), now.h(), now.w() * now.c());
            now = new Domain(now.n(), 1, now.w(), now.c());
        }
        if (shape.width() < now.w()) {
            slice = sumMiddleAxis(context, slice, now.n() * now.h(), now.w(), now.c());
            now = new Domain(now.n(), now.h(), 1, now.c());
        }
        if (shape.channels() < context.outputShape().channels()) {
            slice = sumMiddleAxis(context, slice, now.n() * now.h() * now.w(), now.c(), 1);
            now = new Domain(now.n(), now.h(), now.w(), 1);
        }
        Domain domain = context.input(index).domain();
        return new Value(domain, Regions.withoutPadding(Expr.load(View.dense(slice, now)), shape.channels(), domain));
    }

    private static Slice sumMiddleAxis(LoweringContext context, Slice source, int outer, int length, int inner) {
        Domain domain = new Domain(outer, 1, length, inner);
        return context.emit.sumPerRow(domain, Expr.load(View.dense(source, domain)));
    }
}
