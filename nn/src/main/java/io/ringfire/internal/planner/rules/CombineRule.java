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

    static Site.Lowered lower(Site site, CombineOp op) {
        Expr a = operand(site, 0);
        Expr b = operand(site, 1);
        Expr result = switch (op.kind()) {
            case ADD -> a.plus(b);
            case SUBTRACT -> a.minus(b);
            case MULTIPLY -> a.times(b);
        };
        int channels = site.outputShape().channels();
        if (site.inputShape(0).channels() != site.inputShape(1).channels()) {
            result = Regions.withoutPadding(result, channels, site.outputDomain());
        }
        return new Site.Lowered(new Value(site.outputDomain(), result), dy -> {
            if (site.wantsGradient(0) && site.wantsGradient(1) && dy.passes() > 1) {
                site.emit.store(dy);
            }
            site.passGradient(
                    0,
                    () -> shrink(
                            site,
                            0,
                            op.kind() == CombineOp.Kind.MULTIPLY
                                    ? dy.with(dy.expr().times(operand(site, 1)))
                                    : dy));
            site.passGradient(
                    1,
                    () -> shrink(
                            site,
                            1,
                            switch (op.kind()) {
                                case ADD -> dy;
                                case SUBTRACT -> dy.with(dy.expr().times(-1));
                                case MULTIPLY -> dy.with(dy.expr().times(operand(site, 0)));
                            }));
        });
    }

    /** An input as an expression over the output's domain. */
    private static Expr operand(Site site, int index) {
        Value value = site.input(index);
        if (site.inputShape(index).equals(site.outputShape())) {
            return value.expr();
        }
        View dense = View.dense(site.emit.store(value), value.domain());
        return Expr.load(new View(
                dense.slice(),
                dense.n(),
                dense.h(),
                dense.w(),
                site.inputShape(index).channels() == 1 ? 0 : 1));
    }

    /** Sums a gradient of the output's shape down to an input's, one axis at a time. */
    private static Value shrink(Site site, int index, Value gradient) {
        Shape shape = site.inputShape(index);
        if (shape.equals(site.outputShape())) {
            return gradient;
        }
        Domain now = gradient.domain();
        Slice slice = site.emit.store(gradient);
        if (shape.height() < now.h()) {
            slice = sumMiddleAxis(site, slice, now.n(), now.h(), now.w() * now.c());
            now = new Domain(now.n(), 1, now.w(), now.c());
        }
        if (shape.width() < now.w()) {
            slice = sumMiddleAxis(site, slice, now.n() * now.h(), now.w(), now.c());
            now = new Domain(now.n(), now.h(), 1, now.c());
        }
        if (shape.channels() < site.outputShape().channels()) {
            slice = sumMiddleAxis(site, slice, now.n() * now.h() * now.w(), now.c(), 1);
            now = new Domain(now.n(), now.h(), now.w(), 1);
        }
        Domain domain = site.input(index).domain();
        return new Value(domain, Regions.withoutPadding(Expr.load(View.dense(slice, now)), shape.channels(), domain));
    }

    private static Slice sumMiddleAxis(Site site, Slice source, int outer, int length, int inner) {
        Domain domain = new Domain(outer, 1, length, inner);
        return site.emit.sumPerRow(domain, Expr.load(View.dense(source, domain)));
    }
}
