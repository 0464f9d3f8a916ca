package io.ringfire.internal.planner.emit;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Moves a value's elements to other axes and layouts. Where it can, it only changes the strides of the value's loads. */
public final class Movement {

    /** One function of a load and a constant. */
    private static final int FEW_NODES = 3;

    private Movement() {}

    /** The same tensor in another layout, repeated along its axes of size 1. */
    public static Value as(Emitter emit, Value x, Layout layout) {
        if (x.layout().equals(layout)) {
            return x;
        }
        Value spread = spread(emit, x, layout);
        return spillsIntoPadding(x, layout) ? spread.with(withoutPadding(spread.expr(), layout)) : spread;
    }

    /** Whether {@link #spread} fills the layout's padding with other numbers than zeros. */
    public static boolean spillsIntoPadding(Value x, Layout layout) {
        return layout.isPadded()
                && !isPaddedLike(x, layout)
                && (x.layout().size(layout.innermost()) == 1 || x.expr() instanceof Expr.Constant);
    }

    private static boolean isPaddedLike(Value x, Layout layout) {
        int axis = layout.innermost();
        return x.layout().innermost() == axis
                && x.layout().size(axis) == layout.size(axis)
                && x.layout().width() >= layout.width();
    }

    /** A value over a layout of the same rank, repeated along its axes of size 1. The padding may not be zero. */
    public static Value spread(Emitter emit, Value value, Layout layout) {
        if (value.expr() instanceof Expr.Constant) {
            return value.with(layout, value.expr());
        }
        int innermost = layout.innermost();
        boolean lacksPadding = layout.isPadded() && value.layout().size(innermost) > 1 && !isPaddedLike(value, layout);
        Value x = lacksPadding
                ? padded(emit, value, layout.withSizes(value.layout().sizes()))
                : value;
        // A small operand is computed once, and not again at each point that it is broadcast to.
        boolean costly = x.isWide()
                ? layout.points() >= Emitter.FEW_POINTS && x.nodes().size() > FEW_NODES
                : x.expr() instanceof Expr.Apply;
        if (costly
                && layout.unpadded().points() > x.layout().unpadded().points()
                && x.nodes().stream().anyMatch(Expr.Load.class::isInstance)) {
            emit.store(x);
        }
        boolean padded = isPaddedLike(x, layout);
        return rearranged(
                emit, x, layout, axis -> x.layout().size(axis) > 1 || (axis == innermost && padded) ? axis : -1);
    }

    /** A value in a layout with padding that it lacks. It needs no copy if its loads stay inside their slices there. */
    private static Value padded(Emitter emit, Value x, Layout layout) {
        if (layout.fitsDomain() && x.layout().order().equals(layout.order())) {
            Domain domain = layout.domain();
            if (new Tape(List.of(x.expr()))
                    .loads().stream()
                            .allMatch(view -> view.index(domain.n() - 1, domain.h() - 1, domain.w() - 1, domain.c() - 1)
                                    < view.slice().elements())) {
                return x.with(layout, withoutPadding(x.expr(), layout));
            }
        }
        return copy(emit, x, layout);
    }

    /** {@code source} gives the value's axis for each of the layout's, or -1 for one along which it is repeated. */
    private static Value rearranged(Emitter emit, Value x, Layout layout, IntUnaryOperator source) {
        Layout from = x.layout();
        boolean fits = from.fitsDomain() && layout.fitsDomain();
        if (fits
                && from.domain().equals(layout.domain())
                && layout.order().stream()
                        .allMatch(axis -> layout.extent(axis) == 1
                                || (source.applyAsInt(axis) >= 0
                                        && from.place(source.applyAsInt(axis)) == layout.place(axis)))) {
            return x.relabelled(layout);
        }
        requireStrided(emit, x, fits);
        return x.with(layout, x.expr().replaceLeaves(leaf -> {
            if (leaf instanceof Expr.Load load) {
                long[] strides = from.strides(load.view());
                return Expr.load(layout.view(
                        load.view().slice(),
                        IntStream.range(0, layout.rank())
                                .map(source)
                                .mapToLong(axis -> axis < 0 ? 0 : strides[axis])
                                .toArray()));
            }
            if (leaf instanceof Expr.Index index) {
                return layout.order().stream()
                        .filter(axis ->
                                source.applyAsInt(axis) >= 0 && from.place(source.applyAsInt(axis)) == index.axis())
                        .<Expr>map(axis -> new Expr.Index(layout.place(axis), index.modulus()))
                        .findFirst()
                        .orElse(Expr.ZERO);
            }
            return leaf;
        }));
    }

    /** Stores a value unless strides alone say what it reads. */
    private static void requireStrided(Emitter emit, Value x, boolean mayHaveIndices) {
        if (x.nodes().stream()
                .anyMatch(node -> node instanceof Expr.Load load
                        ? !isStrided(load.view())
                        : node instanceof Expr.Index && !mayHaveIndices)) {
            emit.store(x);
        }
    }

    public static boolean isStrided(View view) {
        return Stream.of(view.n(), view.h(), view.w()).allMatch(walk -> walk.equals(View.Walk.by(walk.stride())));
    }

    /** Axis i of the result is axis {@code order.get(i)} of the value. The batch stays first. */
    public static Value permute(Value x, List<Integer> order) {
        Layout from = x.layout();
        return x.relabelled(new Layout(
                order.stream().map(from::size).toList(),
                from.order().stream().map(order::indexOf).toList(),
                from.width()));
    }

    /** A range of one axis. */
    public static Value slice(Emitter emit, Value x, int axis, int first, int size) {
        requireStrided(emit, x, false);
        Layout layout = x.layout().withSize(axis, size);
        return x.with(layout, x.expr().replaceLoads(load -> {
            long[] strides = x.layout().strides(load.view());
            return Expr.load(layout.view(load.view().slice().from(first * strides[axis]), strides));
        }));
    }

    /** The same elements, in row-major order, under other sizes. */
    public static Value reshape(Emitter emit, Value x, List<Integer> sizes) {
        Layout from = x.layout();
        if (from.sizes().equals(sizes)) {
            return x;
        }
        Regrouping regrouping = new Regrouping(from, sizes);
        Layout layout = regrouping.layout().orElse(null);
        if (layout == null) {
            return reshape(emit, copy(emit, x, Layout.rowMajor(from.sizes())), sizes);
        }
        if (regrouping.keepsAxes()) {
            return rearranged(emit, x, layout, regrouping::source);
        }
        requireStrided(emit, x, false);
        if (!new Tape(List.of(x.expr())).loads().stream().allMatch(view -> regrouping.suits(from.strides(view)))) {
            return reshape(
                    emit,
                    from.isPadded()
                            ? copy(emit, x, from.unpadded())
                            : Value.in(emit.store(x), from).withWide(x.isWide()),
                    sizes);
        }
        return x.with(
                layout,
                x.expr()
                        .replaceLoads(load -> Expr.load(
                                layout.view(load.view().slice(), regrouping.strides(from.strides(load.view()))))));
    }

    /** A new dense tensor with the value's elements. */
    public static Value copy(Emitter emit, Value x, Layout layout) {
        Value result = zeroPadded(emit, layout, emit.typeOf(x)).withWide(x.isWide());
        copyInto(emit, x, result, 0, 0);
        return result;
    }

    /** Writes a value into a stored tensor, from a position of one axis on. */
    public static void copyInto(Emitter emit, Value x, Value target, int axis, int first) {
        long[] strides = target.layout().strides();
        Layout loops = x.layout().unpadded();
        emit.map(loops, loops.view(requireNonNull(target.stored()).from(first * strides[axis]), strides), x.expr());
    }

    /** A new tensor of which only the padding has been written. */
    public static Value zeroPadded(Emitter emit, Layout layout, DataType type) {
        Slice slice = emit.temporary(type, layout.points());
        if (layout.isPadded()) {
            int size = layout.size(layout.innermost());
            Layout padding =
                    layout.withSize(layout.innermost(), layout.width() - size).unpadded();
            emit.map(padding, padding.view(slice.from(size), layout.strides()), Expr.ZERO);
        }
        return Value.in(slice, layout);
    }

    /** An expression over a layout, made zero in the padding. */
    public static Expr withoutPadding(Expr value, Layout layout) {
        return layout.isPadded()
                ? value.where(Expr.index(Axis.C).less(Expr.of(layout.size(layout.innermost()))))
                : value;
    }
}
