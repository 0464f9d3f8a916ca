package io.ringfire.internal.reference;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Tape;
import java.util.Arrays;
import java.util.List;

/** Evaluates expressions one point at a time, on a copy of what they read. */
final class Evaluator {
    /** Visits one point. */
    interface Visitor {
        void at(int n, int h, int w, int c);
    }

    private final Expr[] nodes;
    private final int[][] arguments;
    private final double[][] memory;
    private final double[] values;
    private final int[] roots;

    Evaluator(List<Expr> expressions, SliceValues slices) {
        Tape tape = new Tape(expressions);
        nodes = tape.nodes().toArray(Expr[]::new);
        roots = expressions.stream().mapToInt(tape::position).toArray();
        values = new double[nodes.length];
        arguments = new int[nodes.length][];
        memory = new double[nodes.length][];
        for (int i = 0; i < nodes.length; i++) {
            if (nodes[i] instanceof Expr.Apply apply) {
                arguments[i] = Arrays.copyOf(
                        apply.arguments().stream().mapToInt(tape::position).toArray(), 3);
            } else if (nodes[i] instanceof Expr.Load load) {
                memory[i] = slices.read(load.view().slice());
            }
        }
    }

    /** Visits a domain's points in the order of a dense tensor. */
    static void forEach(Domain domain, Visitor visitor) {
        for (int n = 0; n < domain.n(); n++) {
            for (int h = 0; h < domain.h(); h++) {
                for (int w = 0; w < domain.w(); w++) {
                    for (int c = 0; c < domain.c(); c++) {
                        visitor.at(n, h, w, c);
                    }
                }
            }
        }
    }

    /** A point's place in a dense tensor. */
    static int index(Domain domain, int n, int h, int w, int c) {
        return ((n * domain.h() + h) * domain.w() + w) * domain.c() + c;
    }

    void moveTo(int n, int h, int w, int c) {
        for (int i = 0; i < nodes.length; i++) {
            Expr node = nodes[i];
            if (node instanceof Expr.Apply apply) {
                int[] of = arguments[i];
                values[i] = Functions.apply(apply.fn(), values[of[0]], values[of[1]], values[of[2]]);
            } else if (node instanceof Expr.Load load) {
                values[i] = memory[i][Math.toIntExact(load.view().index(n, h, w, c))];
            } else if (node instanceof Expr.Index index) {
                int coordinate = switch (index.axis()) {
                    case N -> n;
                    case H -> h;
                    case W -> w;
                    case C -> c;
                };
                values[i] = index.modulus() == 0 ? coordinate : coordinate % index.modulus();
            } else {
                values[i] = ((Expr.Constant) node).value();
            }
        }
    }

    /** The value of one of the expressions at the current point. */
    double value(int expression) {
        return values[roots[expression]];
    }
}
