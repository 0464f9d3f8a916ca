package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Tape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The derivative of each {@link Fn}. */
final class Derivatives {
    private Derivatives() {}

    /** The gradient of one of a function's arguments, given its result {@code y} and that one's gradient. */
    static Expr of(Fn fn, int argument, List<Expr> arguments, Expr y, Expr dy) {
        Expr x = arguments.get(argument);
        Expr other = arguments.get(arguments.size() == 2 ? 1 - argument : 0);
        return switch (fn) {
            case ADD -> dy;
            case SUBTRACT -> argument == 0 ? dy : dy.times(-1);
            case MULTIPLY -> dy.times(other);
            case DIVIDE -> argument == 0 ? dy.over(other) : dy.times(y).over(x).times(-1);
            case MAX -> ifWins(other.less(x), x, other, dy);
            case MIN -> ifWins(x.less(other), x, other, dy);
            case SELECT -> argument == 1 ? dy.where(other) : other.select(Expr.ZERO, dy);
            case SQRT -> dy.over(y).times(0.5);
            case RSQRT -> dy.times(y).times(y).times(y).times(-0.5);
            case SIGMOID -> dy.times(y.times(Expr.ONE.minus(y)));
            case TANH -> dy.times(Expr.ONE.minus(y.times(y)));
            case EXP -> dy.times(y);
            case LOG -> dy.over(x);
            case SOFTPLUS -> dy.times(x.apply(Fn.SIGMOID));
            case ERF -> dy.times(x.times(x).times(-1).apply(Fn.EXP)).times(2 / Math.sqrt(Math.PI));
            case SIN -> dy.times(x.apply(Fn.COS));
            case COS -> dy.times(x.apply(Fn.SIN)).times(-1);
            case POW ->
                argument == 0
                        ? dy.times(other)
                                .times(x.apply(Fn.POW, other.minus(Expr.ONE)))
                                .where(other)
                        : dy.times(y).times(other.apply(Fn.LOG)).where(other);
            case GELU -> dy.times(x.apply(Fn.GELU_SLOPE));
            case LESS, EQUAL, IS_FINITE, GELU_SLOPE -> throw new IllegalArgumentException(fn + " has no derivative");
        };
    }

    /** In a tie, two tensors share the gradient. Against a constant there is none, as for PyTorch's ReLU. */
    private static Expr ifWins(Expr wins, Expr x, Expr other, Expr dy) {
        return other instanceof Expr.Constant
                ? dy.where(wins)
                : wins.select(dy, dy.times(0.5).where(x.apply(Fn.EQUAL, other)));
    }

    /** The gradients of the sources that some expressions were built from, given those of the expressions. */
    static List<Expr> backpropagate(List<Expr> results, List<Expr> gradients, List<Expr> sources) {
        Map<Expr, Expr> found = new HashMap<>();
        IntStream.range(0, results.size())
                .filter(i -> !gradients.get(i).equals(Expr.ZERO))
                .forEach(i -> found.merge(results.get(i), gradients.get(i), Expr::plus));
        List<Expr> nodes = new Tape(results).nodes();
        for (int i = nodes.size() - 1; i >= 0; i--) {
            Expr dy = found.get(nodes.get(i));
            if (dy != null && nodes.get(i) instanceof Expr.Apply apply && !sources.contains(apply)) {
                for (int argument = 0; argument < apply.arguments().size(); argument++) {
                    found.merge(
                            apply.arguments().get(argument),
                            of(apply.fn(), argument, apply.arguments(), apply, dy),
                            Expr::plus);
                }
            }
        }
        return sources.stream()
                .map(source -> found.getOrDefault(source, Expr.ZERO))
                .toList();
    }
}
