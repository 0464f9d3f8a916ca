package io.ringfire.internal.planner.rules;

import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MatmulStep;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Loops;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Reducer;
import io.ringfire.internal.planner.emit.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Plans a matrix product. Its two gradients are products too. */
final class MatmulRule {
    private MatmulRule() {}

    static LoweringContext.Lowered lower(LoweringContext context) {
        Emitter emit = context.emit;
        Value a = operand(emit, context.input(0));
        Value b = operand(emit, context.input(1));
        // Attention's result then has its heads side by side, as its values have.
        Layout like = b.layout().innermost() == b.layout().rank() - 1
                ? b.layout()
                : Layout.rowMajor(b.layout().sizes());
        return new LoweringContext.Lowered(product(emit, a, b, like), gradient -> {
            Value dy = operand(emit, gradient);
            context.passGradient(
                    0,
                    () -> Reducer.sumTo(
                            emit,
                            product(emit, dy, transposed(b), a.layout()),
                            a.layout().sizes()));
            context.passGradient(1, () -> {
                int rank = b.layout().rank();
                boolean oneMatrix =
                        b.layout().sizes().subList(0, rank - 2).stream().allMatch(size -> size == 1);
                return Reducer.sumTo(
                        emit,
                        oneMatrix
                                ? product(emit, transposed(stacked(emit, a)), stacked(emit, dy), b.layout())
                                : product(emit, transposed(a), dy, b.layout()),
                        b.layout().sizes());
            });
        });
    }

    /** All of a value's matrices, one under another. */
    private static Value stacked(Emitter emit, Value x) {
        Layout rows = Layout.rowMajor(x.layout().sizes());
        List<Integer> sizes = new ArrayList<>(Collections.nCopies(rows.rank() - 2, 1));
        sizes.addAll(List.of(Math.toIntExact(rows.points() / rows.width()), rows.width()));
        return Value.in(emit.activation(Movement.as(emit, x, rows)), Layout.rowMajor(sizes));
    }

    private static Value transposed(Value x) {
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, x.layout().rank()).boxed().toList());
        Collections.swap(order, order.size() - 2, order.size() - 1);
        return Movement.permute(x, order);
    }

    /** The value as a load of activations, with contiguous rows or columns. */
    private static Value operand(Emitter emit, Value x) {
        Layout layout = x.layout();
        int last = layout.rank() - 1;
        if (x.expr() instanceof Expr.Load load
                && Movement.isStrided(load.view())
                && load.view().slice().type() == emit.activations()) {
            long[] strides = layout.strides(load.view());
            if (isContiguous(layout, strides, last - 1, last) || isContiguous(layout, strides, last, last - 1)) {
                return x;
            }
        }
        Value dense = layout.innermost() >= last - 1
                ? x
                : Movement.copy(emit, x.withWide(false), Layout.rowMajor(layout.sizes()));
        return Value.in(emit.activation(dense), dense.layout());
    }

    private static boolean isContiguous(Layout layout, long[] strides, int lines, int along) {
        return (layout.size(along) == 1 || strides[along] == 1)
                && (layout.size(lines) == 1 || strides[lines] >= layout.size(along));
    }

    /** The result has the order of {@code like} in memory, if a product can write that. */
    private static Value product(Emitter emit, Value a, Value b, Layout like) {
        int last = like.rank() - 1;
        if (like.innermost() == last - 1) {
            return transposed(product(
                    emit,
                    transposed(b),
                    transposed(a),
                    transposed(Value.of(like, Expr.ZERO)).layout()));
        }
        List<Integer> sizes = new ArrayList<>(IntStream.range(0, last - 1)
                .mapToObj(axis -> Math.max(a.layout().size(axis), b.layout().size(axis)))
                .toList());
        List<Integer> batch = List.copyOf(sizes);
        sizes.addAll(List.of(a.layout().size(last - 1), b.layout().size(last)));
        Layout layout = like.innermost() == last ? like.withSizes(sizes).unpadded() : Layout.rowMajor(sizes);
        Value c = Value.in(emit.temporary(emit.activations(), layout.points()), layout);
        List<Value> all = List.of(a, b, c);
        List<List<Long>> strides = all.stream().map(x -> strides(x)).toList();
        for (Loops loops : Loops.fit(
                batch, strides.stream().map(each -> each.subList(0, last - 1)).toList(), 2)) {
            IntFunction<MatmulStep.Matrices> matrices = i -> new MatmulStep.Matrices(
                    view(all.get(i)).slice().from(loops.offsets().get(i)),
                    loops.strides().get(i).get(0),
                    loops.strides().get(i).get(1),
                    strides.get(i).get(last - 1),
                    strides.get(i).get(last));
            emit.add(new MatmulStep(
                    emit.label(),
                    loops.extents().get(0),
                    loops.extents().get(1),
                    sizes.get(last - 1),
                    sizes.get(last),
                    a.layout().size(last),
                    matrices.apply(0),
                    matrices.apply(1),
                    matrices.apply(2)));
        }
        return c;
    }

    /** An axis of size 1 has none, even if it is padded. */
    private static List<Long> strides(Value operand) {
        long[] strides = operand.layout().strides(view(operand));
        return IntStream.range(0, strides.length)
                .mapToObj(axis -> operand.layout().size(axis) == 1 ? 0 : strides[axis])
                .toList();
    }

    private static View view(Value operand) {
        return ((Expr.Load) operand.expr()).view();
    }
}
