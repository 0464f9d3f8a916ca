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

/** Ops that only move elements. Each one's gradient is the opposite move. */
final class ShapeRules {
    private ShapeRules() {}

    static Site.Lowered reshape(Site site) {
        Shape from = site.inputShape(0);
        Shape to = site.outputShape();
        return new Site.Lowered(
                reorder(site.emit, site.input(0), from, to, site.outputDomain()),
                dy -> site.passGradient(
                        0, () -> reorder(site.emit, dy, to, from, site.input(0).domain())));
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

    static Site.Lowered slice(Site site, SliceOp op) {
        Emitter emit = site.emit;
        Domain input = site.input(0).domain();
        Axis axis = axis(site.inputShape(0), op.axis());
        int first = op.first(site.inputShape(0));
        int channels = site.outputShape().channels();
        return new Site.Lowered(
                part(emit, site.input(0), axis, first, site.outputDomain(), channels),
                dy -> site.passGradient(0, () -> {
                    Slice dx = Regions.zeroPadded(emit, input, 0);
                    emit.map(
                            Regions.withChannels(dy.domain(), channels),
                            Regions.from(dx, input, axis, first),
                            dy.expr());
                    return Value.in(dx, input);
                }));
    }

    static Site.Lowered concatenate(Site site, ConcatenateOp op) {
        Emitter emit = site.emit;
        Domain output = site.outputDomain();
        Axis axis = axis(site.outputShape(), op.axis());
        Slice y = Regions.zeroPadded(emit, output, site.outputShape().channels());
        List<Consumer<Value>> backwards = new ArrayList<>();
        int next = 0;
        for (int i = 0; i < site.node.inputs().size(); i++) {
            int input = i;
            int first = next;
            Value x = site.input(input);
            int channels = site.inputShape(input).channels();
            emit.map(Regions.withChannels(x.domain(), channels), Regions.from(y, output, axis, first), x.expr());
            backwards.add(dy -> site.passGradient(input, () -> part(emit, dy, axis, first, x.domain(), channels)));
            next += site.inputShape(input).size(op.axis());
        }
        return new Site.Lowered(Value.in(y, output), dy -> backwards.forEach(backward -> backward.accept(dy)));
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
