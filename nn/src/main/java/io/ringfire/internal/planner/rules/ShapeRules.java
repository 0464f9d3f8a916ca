package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.ConcatenateOp;
import io.ringfire.internal.graph.PadOp;
import io.ringfire.internal.graph.PermuteOp;
import io.ringfire.internal.graph.SliceOp;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Value;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Plans primitives that only move elements. The gradient of each is the inverse move. A row's axis i is a value's axis i + 1. */
final class ShapeRules {
    private ShapeRules() {}

    static LoweringContext.Lowered reshape(LoweringContext context) {
        Value x = context.input(0);
        return moved(
                context,
                Movement.reshape(context.emit, x, context.rowMajor().sizes()),
                dy -> Movement.reshape(context.emit, dy, x.layout().sizes()));
    }

    static LoweringContext.Lowered permute(LoweringContext context, PermuteOp op) {
        List<Integer> order = Stream.concat(Stream.of(0), op.order().stream().map(axis -> axis + 1))
                .toList();
        Value x = context.input(0);
        return moved(context, Movement.permute(x, order), dy -> dy.relabelled(x.layout()));
    }

    static LoweringContext.Lowered slice(LoweringContext context, SliceOp op) {
        Value x = context.input(0);
        int axis = op.axis() + 1;
        int first = op.first(context.inputShape(0));
        return moved(
                context,
                Movement.slice(
                        context.emit, x, axis, first, context.outputShape().size(op.axis())),
                dy -> amongZeros(context.emit, dy, x.layout(), axis, first));
    }

    static LoweringContext.Lowered pad(LoweringContext context, PadOp op) {
        Value x = context.input(0);
        int axis = context.inputShape(0).axis(op.axis()) + 1;
        return moved(
                context,
                amongZeros(context.emit, x, grown(context, x.layout(), axis), axis, op.before()),
                dy -> Movement.slice(
                        context.emit, dy, axis, op.before(), x.layout().size(axis)));
    }

    static LoweringContext.Lowered concatenate(LoweringContext context, ConcatenateOp op) {
        int axis = op.axis() + 1;
        List<Value> parts = IntStream.range(0, context.term.inputs().size())
                .mapToObj(context::input)
                .toList();
        Layout largest = parts.stream()
                .map(Value::layout)
                .max(Comparator.comparingLong(Layout::points))
                .orElseThrow();
        Value y = Movement.zeroPadded(
                context.emit,
                grown(context, largest, axis),
                context.term.isWide() ? context.emit.arithmetic() : context.emit.activations());
        int[] firsts = new int[parts.size() + 1];
        for (int i = 0; i < parts.size(); i++) {
            Movement.copyInto(context.emit, parts.get(i), y, axis, firsts[i]);
            firsts[i + 1] = firsts[i] + parts.get(i).layout().size(axis);
        }
        return new LoweringContext.Lowered(y, dy -> {
            context.emit.store(dy);
            IntStream.range(0, parts.size())
                    .forEach(i -> context.passGradient(
                            i, () -> Movement.slice(context.emit, dy, axis, firsts[i], firsts[i + 1] - firsts[i])));
        });
    }

    /** An input's layout with the output's size on one axis. Channels that were padded are padded again. */
    private static Layout grown(LoweringContext context, Layout input, int axis) {
        Layout layout = input.withSize(axis, context.outputShape().size(axis - 1));
        return input.isPadded() ? layout.withWidth(context.state.padded(layout.width())) : layout;
    }

    private static Value amongZeros(Emitter emit, Value x, Layout layout, int axis, int first) {
        Value result = x.with(layout, Expr.ZERO);
        emit.store(result);
        Movement.copyInto(emit, x, result, axis, first);
        return result;
    }

    private static LoweringContext.Lowered moved(LoweringContext context, Value output, UnaryOperator<Value> back) {
        return new LoweringContext.Lowered(output, dy -> context.passGradient(0, () -> back.apply(dy)));
    }
}
