package io.ringfire.internal.planner.rules;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.PoolGradientStep;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Pooling;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;
import org.jspecify.annotations.Nullable;

/**
 * Plans max and average pooling. If the windows tile the input exactly, the gradient is a fused expression and needs no
 * step.
 */
final class PoolRule {
    private static final int MAX_BYTE_POSITIONS = 256;

    private PoolRule() {}

    static LoweringContext.Lowered lower(LoweringContext context, PoolOp op) {
        Emitter emit = context.emit;
        Value x = context.input(0);
        if (!x.domain().equals(context.inputDomain())) {
            // The batch norm before it has pooled already: see EarlyPool.
            return new LoweringContext.Lowered(x, dy -> context.passGradient(0, () -> dy));
        }
        Pooling pooling = new Pooling(op.kind(), x.domain(), op.height(), op.width());
        Domain output = pooling.output();
        Slice y = emit.activation(output);
        Slice winners = op.kind() == PoolOp.Kind.MAX && context.wantsGradient(0)
                ? emit.temporary(
                        pooling.windowArea() <= MAX_BYTE_POSITIONS ? DataType.U8 : DataType.I32, output.points())
                : null;
        emit.add(new PoolStep(emit.label(), pooling, emit.arithmetic(), x.expr(), y, winners));
        return new LoweringContext.Lowered(
                Value.in(y, output),
                dy -> context.passGradient(0, () -> gradient(emit, pooling, emit.activation(dy), winners)));
    }

    private static Value gradient(Emitter emit, Pooling pooling, Slice dy, @Nullable Slice winners) {
        Domain input = pooling.input();
        if (!pooling.height().tiles(input.h()) || !pooling.width().tiles(input.w())) {
            Slice dx = emit.activation(input);
            emit.add(new PoolGradientStep(emit.label(), pooling, dy, winners, dx));
            return Value.in(dx, input);
        }
        Expr gradient = atWindow(dy, pooling);
        if (winners == null) {
            return new Value(input, gradient.times(1.0 / pooling.windowArea()));
        }
        int width = pooling.width().size();
        Expr position =
                new Expr.Index(Axis.H, pooling.height().size()).times(width).plus(new Expr.Index(Axis.W, width));
        return new Value(input, gradient.where(atWindow(winners, pooling).apply(Fn.EQUAL, position)));
    }

    /** For each input point, the element of an output-shaped tensor that belongs to its window. */
    private static Expr atWindow(Slice slice, Pooling pooling) {
        return Regions.repeated(
                slice,
                pooling.output(),
                pooling.height().size(),
                pooling.width().size());
    }
}
