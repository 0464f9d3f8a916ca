package io.ringfire.internal.planner.emit;

import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A tensor during planning. It starts as an expression over its layout, and becomes a plain load once a step has stored it.
 * Its padding is always zero.
 */
public final class Value {
    private static final int ALIGNMENT = 16;

    /** What values share that differ only in the names of their axes. */
    private static final class Contents {
        Expr expr;

        @Nullable
        Slice stored;

        Contents(Expr expr) {
            this.expr = expr;
        }
    }

    private final Layout layout;
    private final Contents contents;
    private final boolean wide;

    private Value(Layout layout, Contents contents, boolean wide) {
        this.layout = layout;
        this.contents = contents;
        this.wide = wide;
    }

    public Value(Domain domain, Expr expr) {
        this(Layout.of(domain), new Contents(expr), false);
    }

    public static Value in(Slice slice, Domain domain) {
        return in(slice, Layout.of(domain));
    }

    public static Value in(Slice slice, Layout layout) {
        return of(layout, Expr.load(layout.dense(slice)));
    }

    /** A load of a whole dense tensor counts as stored. */
    public static Value of(Layout layout, Expr expr) {
        Value value = new Value(layout, new Contents(expr), false);
        if (expr instanceof Expr.Load load) {
            Slice slice = load.view().slice();
            if (slice.elements() == layout.points()
                    && slice.byteOffset() % ALIGNMENT == 0
                    && load.view().equals(layout.dense(slice))) {
                value.storedIn(slice);
            }
        }
        return value;
    }

    public Layout layout() {
        return layout;
    }

    public Domain domain() {
        return layout.domain();
    }

    public Expr expr() {
        return contents.expr;
    }

    public @Nullable Slice stored() {
        return contents.stored;
    }

    void storedIn(Slice slice) {
        contents.stored = slice;
        contents.expr = Expr.load(layout.dense(slice));
    }

    /** Whether it is to be stored in the arithmetic type, and not in that of activations. */
    public boolean isWide() {
        return wide;
    }

    public Value withWide(boolean other) {
        return new Value(layout, contents, other);
    }

    /** The same memory and loops, under other names for the axes. */
    public Value relabelled(Layout other) {
        return new Value(other, contents, wide);
    }

    public Value with(Expr other) {
        return other.equals(expr()) ? this : with(layout, other);
    }

    public Value with(Layout otherLayout, Expr other) {
        return of(otherLayout, other).withWide(wide);
    }

    public List<Expr> nodes() {
        return new Tape(List.of(expr())).nodes();
    }

    /** How many tensors of its own size the expression reads: what evaluating it once more would cost. */
    public long passes() {
        return tensors().count();
    }

    Stream<Slice> tensors() {
        return new Tape(List.of(expr()))
                .loads().stream()
                        .map(View::slice)
                        .filter(slice -> slice.elements() >= layout.points()
                                && slice.buffer().lifetime() == Buffer.Lifetime.STEP);
    }
}
