package io.ringfire.internal.plan;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.Fn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An expression that gives one number at each point of a domain. Ops are fused by nesting their expressions. */
public sealed interface Expr {
    Expr ZERO = of(0);
    Expr ONE = of(1);

    /** A finite number. */
    record Constant(double value) implements Expr {}

    /** An element of memory, converted to the step's arithmetic type. */
    record Load(View view) implements Expr {}

    /** The point's coordinate on an axis, modulo {@code modulus} unless that is 0. */
    record Index(Axis axis, int modulus) implements Expr {}

    /** A function of other expressions. */
    record Apply(Fn fn, List<Expr> arguments, int hash) implements Expr {
        public Apply(Fn fn, List<Expr> arguments) {
            this(fn, arguments, 31 * arguments.hashCode() + fn.name().hashCode());
            if (arguments.size() != fn.arity()) {
                throw new IllegalArgumentException(fn + " takes " + fn.arity() + " arguments");
            }
        }

        /** Computed once, since subexpressions are shared, and a walk over them would be exponential. */
        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Apply apply
                    && hash == apply.hash
                    && fn == apply.fn
                    && arguments.equals(apply.arguments);
        }
    }

    static Expr of(double value) {
        return new Constant(value);
    }

    static Expr load(View view) {
        return new Load(view);
    }

    static Expr index(Axis axis) {
        return new Index(axis, 0);
    }

    default Expr apply(Fn fn) {
        return new Apply(fn, List.of(this));
    }

    default Expr apply(Fn fn, Expr other) {
        return new Apply(fn, List.of(this, other));
    }

    default Expr plus(Expr other) {
        return other.equals(ZERO) ? this : apply(Fn.ADD, other);
    }

    default Expr minus(Expr other) {
        return other.equals(ZERO) ? this : apply(Fn.SUBTRACT, other);
    }

    default Expr times(Expr other) {
        return other.equals(ONE) ? this : apply(Fn.MULTIPLY, other);
    }

    default Expr times(double factor) {
        return times(of(factor));
    }

    default Expr over(Expr other) {
        return apply(Fn.DIVIDE, other);
    }

    default Expr max(double bound) {
        return apply(Fn.MAX, of(bound));
    }

    default Expr min(double bound) {
        return apply(Fn.MIN, of(bound));
    }

    default Expr less(Expr other) {
        return apply(Fn.LESS, other);
    }

    /** The same expression with another in place of each load. */
    default Expr replaceLoads(Function<Load, Expr> replacement) {
        return replaceLeaves(leaf -> leaf instanceof Load load ? replacement.apply(load) : leaf);
    }

    /** The same expression with another in place of each constant, load and index. */
    default Expr replaceLeaves(UnaryOperator<Expr> replacement) {
        Map<Expr, Expr> done = new HashMap<>();
        for (Expr node : new Tape(List.of(this)).nodes()) {
            done.put(
                    node,
                    node instanceof Apply apply
                            ? new Apply(
                                    apply.fn(),
                                    apply.arguments().stream().map(done::get).toList())
                            : replacement.apply(node));
        }
        return requireNonNull(done.get(this));
    }

    /** Takes this expression as the condition. */
    default Expr select(Expr then, Expr otherwise) {
        return new Apply(Fn.SELECT, List.of(this, then, otherwise));
    }

    /** This where the condition holds, and 0 elsewhere. */
    default Expr where(Expr condition) {
        return condition.select(this, ZERO);
    }
}
