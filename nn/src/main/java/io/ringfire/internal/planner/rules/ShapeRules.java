package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.ConcatenateOp;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.SliceOp;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Plans ops that only rearrange elements. The gradient of each is the inverse rearrangement. */
final class ShapeRules {
    private ShapeRules() {}

    static LoweringContext.Lowered reshape(LoweringContext context) {
        Shape from = context.inputShape(0);
        Shape to = context.outputShape();
        return new LoweringContext.Lowered(
                reorder(context.emit, context.input(0), from, to, context.outputDomain()),
                dy -> context.passGradient(
                        0,
                        () -> reorder(
                                context.emit, dy, to, from, context.input(0).domain())));
    }

    /** Keeps PyTorch's order of elements, which for channels-last tensors takes a transpose on each side. */
    private static Value reorder(Emitter emit, Value x, Shape from, Shape to, Domain target) {
        if (from.channels() == to.channels()) {
            return x.domain().equals(target) ? x : Value.in(emit.store(x), target);
        }
        Domain source = Regions.withChannels(x.domain(), from.channels());
        if (to.channels() == to.elements()) {
            Slice y = Regions.zeroPadded(emit, target, to.channels());
            emit.map(source, Regions.channelsFirst(y, from, target.c()), x.expr());
            return Value.in(y, target);
        }
        View rows;
        if (from.channels() == from.elements()) {
            rows = Regions.channelsFirst(emit.store(x), to, x.domain().c());
        } else {
            Slice ordered = emit.activation(source);
            emit.map(source, Regions.channelsFirst(ordered, from, from.elements()), x.expr());
            rows = Regions.channelsFirst(ordered, to, from.elements());
        }
        return Value.in(Regions.filled(emit, target, to.channels(), Expr.load(rows)), target);
    }

    static LoweringContext.Lowered slice(LoweringContext context, SliceOp op) {
        Emitter emit = context.emit;
        Domain input = context.input(0).domain();
        Axis axis = axis(context.inputShape(0), op.axis());
        int first = op.first(context.inputShape(0));
        int channels = context.outputShape().channels();
        return new LoweringContext.Lowered(
                part(emit, context.input(0), axis, first, context.outputDomain(), channels),
                dy -> context.passGradient(0, () -> {
                    Slice dx = Regions.zeroPadded(emit, input, 0);
                    emit.map(
                            Regions.withChannels(dy.domain(), channels),
                            Regions.from(dx, input, axis, first),
                            dy.expr());
                    return Value.in(dx, input);
                }));
    }

    static LoweringContext.Lowered concatenate(LoweringContext context, ConcatenateOp op) {
        Emitter emit = context.emit;
        Domain output = context.outputDomain();
        Axis axis = axis(context.outputShape(), op.axis());
        Slice y = Regions.zeroPadded(emit, output, context.outputShape().channels());
        List<Consumer<Value>> backwards = new ArrayList<>();
        int next = 0;
        for (int i = 0; i < context.node.inputs().size(); i++) {
            int input = i;
            int first = next;
            Value x = context.input(input);
            int channels = context.inputShape(input).channels();
            emit.map(Regions.withChannels(x.domain(), channels), Regions.from(y, output, axis, first), x.expr());
            backwards.add(dy -> context.passGradient(input, () -> part(emit, dy, axis, first, x.domain(), channels)));
            next += context.inputShape(input).size(op.axis());
        }
        return new LoweringContext.Lowered(
                Value.in(y, output), dy -> backwards.forEach(backward -> backward.accept(dy)));
    }

    /** A range of one axis. It needs a copy only where its padding would lie over other channels. */
    private static Value part(Emitter emit, Value whole, Axis axis, int first, Domain domain, int channels) {
        Expr part = Expr.load(Regions.from(emit.store(whole), whole.domain(), axis, first));
        return axis == Axis.C && channels < domain.c()
                ? Value.in(Regions.filled(emit, domain, channels, part), domain)
                : new Value(domain, part);
    }

    private static Axis axis(Shape shape, int axis) {
        if (axis == 0) {
            return Axis.C;
        }
        return axis == shape.rank() - 1 ? Axis.W : Axis.H;
    }
}
