package io.ringfire.internal.planner.emit;

import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tensor during planning. It starts as an expression over its domain, and becomes a plain load once a step has stored
 * it. Its padding channels are always zero.
 */
public final class Value {
    private final Domain domain;
    private Expr expr;
    private @Nullable Slice stored;

    public Value(Domain domain, Expr expr) {
        this.domain = domain;
        this.expr = expr;
    }

    public static Value in(Slice slice, Domain domain) {
        Value value = new Value(domain, Expr.ZERO);
        value.storedIn(slice);
        return value;
    }

    public Domain domain() {
        return domain;
    }

    public Expr expr() {
        return expr;
    }

    @Nullable
    public Slice stored() {
        return stored;
    }

    void storedIn(Slice slice) {
        stored = slice;
        expr = Expr.load(View.dense(slice, domain));
    }

    public Value with(Expr other) {
        return new Value(domain, other);
    }

    /** How many tensors of its own size the expression reads: what evaluating it once more would cost. */
    public long passes() {
        return new Tape(List.of(expr))
                .loads().stream()
                        .filter(view -> view.slice().elements() >= domain.points()
                                && view.slice().buffer().lifetime() == Buffer.Lifetime.STEP)
                        .count();
    }
}
