package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.PointwiseOp;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Reducer;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.reference.Functions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Plans a function of each element. It emits no step, and becomes an expression inside the step that reads it. */
final class PointwiseRule {
    /** These can make an infinity of the zeros in padding, which a gradient of zero would then turn into NaN. */
    private static final Set<Fn> SINGULAR = Set.of(Fn.DIVIDE, Fn.SQRT, Fn.RSQRT, Fn.LOG, Fn.POW);

    private final LoweringContext context;
    private final Fn fn;
    private final List<Value> operands;
    private final Layout layout;
    private final boolean singular;

    static LoweringContext.Lowered lower(LoweringContext context, PointwiseOp op) {
        return new PointwiseRule(context, op.kind()).lower();
    }

    private PointwiseRule(LoweringContext context, Fn fn) {
        this.context = context;
        this.fn = fn;
        operands = IntStream.range(0, fn.arity()).mapToObj(context::input).toList();
        List<Integer> sizes = IntStream.range(0, operands.get(0).layout().rank())
                .mapToObj(axis -> operands.stream()
                        .mapToInt(x -> x.layout().size(axis))
                        .max()
                        .orElseThrow())
                .toList();
        // The largest operand keeps its layout.
        layout = operands.stream()
                .max(Comparator.comparingLong(x -> x.expr() instanceof Expr.Constant
                        ? 0
                        : x.layout().unpadded().points()))
                .orElseThrow()
                .layout()
                .withSizes(sizes);
        singular = SINGULAR.contains(fn) && !(fn == Fn.DIVIDE && operands.get(1).expr() instanceof Expr.Constant);
    }

    private LoweringContext.Lowered lower() {
        List<Expr> arguments = arguments();
        Expr result = switch (fn) {
            case ADD -> arguments.get(0).plus(arguments.get(1));
            case MULTIPLY -> arguments.get(0).times(arguments.get(1));
            default -> new Expr.Apply(fn, arguments);
        };
        result = singular ? masked(result) : keepsZeros() ? result : Movement.withoutPadding(result, layout);
        Value y = operands.get(0).layout().equals(layout) ? operands.get(0).with(result) : Value.of(layout, result);
        return new LoweringContext.Lowered(y, dy -> backward(y, dy));
    }

    /** They change as the operands are stored. */
    private List<Expr> arguments() {
        return operands.stream()
                .map(x -> Movement.spread(context.emit, x, layout).expr())
                .toList();
    }

    /** Whether the padding of the result is zero by itself. */
    private boolean keepsZeros() {
        double[] inPadding = new double[3];
        for (int i = 0; i < operands.size(); i++) {
            Value x = operands.get(i);
            inPadding[i] = x.expr() instanceof Expr.Constant constant
                    ? constant.value()
                    : Movement.spillsIntoPadding(x, layout) ? Double.NaN : 0;
        }
        boolean known = Arrays.stream(inPadding).noneMatch(Double::isNaN);
        return known
                ? Functions.apply(fn, inPadding[0], inPadding[1], inPadding[2]) == 0
                : fn == Fn.MULTIPLY && (inPadding[0] == 0 || inPadding[1] == 0);
    }

    private Expr masked(Expr value) {
        return context.inRealRows(Movement.withoutPadding(value, layout), layout);
    }

    private void backward(Value y, Value dy) {
        if (IntStream.range(0, fn.arity()).filter(context::wantsGradient).count() > 1 && dy.passes() > 1) {
            context.emit.store(dy);
        }
        for (int i = 0; i < fn.arity(); i++) {
            int argument = i;
            context.passGradient(argument, () -> {
                List<Expr> arguments = new ArrayList<>(arguments());
                // Past a constant bound the result is the argument. An argument of one pass is read by the step beside
                // this anyway.
                if ((fn == Fn.MAX || fn == Fn.MIN)
                        && arguments.get(1) instanceof Expr.Constant
                        && operands.get(0).passes() > 1) {
                    arguments.set(0, y.expr());
                }
                Expr gradient = Derivatives.of(fn, argument, arguments, y.expr(), dy.expr());
                return Reducer.sumTo(
                        context.emit,
                        dy.with(singular ? masked(gradient) : gradient),
                        operands.get(argument).layout().sizes());
            });
        }
    }
}
