package io.ringfire.internal.graph;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One value of the primitive graph: a primitive and its inputs. Terms are immutable, and equal only to themselves. The shape
 * is that of one row. A term that depends on no input is the same for all rows, and is computed once.
 */
public final class Term {
    private final PrimitiveOp op;
    private final List<Term> inputs;
    private final Shape shape;
    private final boolean batched;
    private final boolean wide;

    Term(PrimitiveOp op, List<Term> inputs) {
        this(op, inputs, op instanceof InputOp || inputs.stream().anyMatch(Term::isBatched), isWide(op, inputs));
    }

    private Term(PrimitiveOp op, List<Term> inputs, boolean batched, boolean wide) {
        this.op = op;
        this.inputs = List.copyOf(inputs);
        this.batched = batched;
        this.wide = wide;
        shape = op.outputShape(inputShapes());
    }

    private static boolean isWide(PrimitiveOp op, List<Term> inputs) {
        if (op instanceof InputOp input) {
            return input.ids();
        }
        boolean product = op instanceof KernelOp || op instanceof MatmulOp || op instanceof TakeOp;
        return op instanceof ReduceOp || (!product && inputs.stream().allMatch(Term::isWide));
    }

    public static Term of(Op op, Term... inputs) {
        return op.expand(List.of(inputs));
    }

    public static Term of(double value) {
        return of(List.of(value));
    }

    /** A constant vector. */
    public static Term of(List<Double> values) {
        return of(new ConstantOp(values, Shape.of(values.size())));
    }

    /** The vector 0, 1, 2 and so on. */
    public static Term iota(int size) {
        return of(new IotaOp(size));
    }

    /** Stands for rows of that shape, which are read exactly. */
    public static Term placeholder(Shape shape) {
        return new Term(new InputOp(null, true), shape);
    }

    private Term(InputOp op, Shape shape) {
        this.op = op;
        this.shape = shape;
        inputs = List.of();
        batched = true;
        wide = true;
    }

    /** The terms that the results depend on, in running order. It leaves out the known ones, and all behind them. */
    public static List<Term> upTo(List<Term> results, Predicate<Term> known) {
        Set<Term> order = new LinkedHashSet<>();
        Deque<Term> stack = new ArrayDeque<>(results);
        Predicate<Term> open = known.or(order::contains).negate();
        while (!stack.isEmpty()) {
            Optional<Term> input = stack.element().inputs.stream().filter(open).findFirst();
            if (!open.test(stack.element())) {
                stack.pop();
            } else if (input.isPresent()) {
                stack.push(input.get());
            } else {
                order.add(stack.pop());
            }
        }
        return List.copyOf(order);
    }

    public PrimitiveOp op() {
        return op;
    }

    public List<Term> inputs() {
        return inputs;
    }

    public Shape shape() {
        return shape;
    }

    /** Whether it differs from row to row. */
    public boolean isBatched() {
        return batched;
    }

    /** Whether it is stored in the plan's arithmetic type, and not in that of activations, which may be bf16. */
    public boolean isWide() {
        return wide;
    }

    /** Its value, if it is one constant number. */
    public Optional<Double> scalar() {
        if (op instanceof ReshapeOp) {
            return inputs.get(0).scalar();
        }
        return op instanceof ConstantOp constant && shape.elements() == 1 && !batched
                ? Optional.of(constant.values().get(0))
                : Optional.empty();
    }

    public List<Shape> inputShapes() {
        return inputs.stream().map(Term::shape).toList();
    }

    public List<Parameter> parameters(String layer) {
        return op.parameters(layer, inputShapes());
    }

    /** The same numbers. They, and what is computed from them alone, are never rounded to bf16. */
    public Term widened() {
        return new Term(new ReshapeOp(shape.sizes()), List.of(this), batched, true);
    }

    /** Ends a computation on {@link #widened} numbers, with the type that another term has. */
    public Term typedAs(Term other) {
        return new Term(op, inputs, batched, other.wide);
    }

    /** With a copy for each row, if it has none yet. */
    public Term forEachRow() {
        return batched ? this : plus(new Term(new ConstantOp(List.of(0.0), Shape.of(1)), List.of(), true, true));
    }

    /** Repeated along its axes of size 1. */
    public Term broadcast(Shape target) {
        return plus(of(new ConstantOp(List.of(0.0), target)));
    }

    /** With axes of size 1 in front. */
    Term withRank(int rank) {
        return rank <= shape.rank() ? this : reshape(shape.withRank(rank).toArray());
    }

    public Term apply(Fn fn, Term... others) {
        return new PointwiseOp(fn)
                .expand(Stream.concat(Stream.of(this), Stream.of(others)).toList());
    }

    public Term plus(Term other) {
        return apply(Fn.ADD, other);
    }

    public Term plus(double other) {
        return plus(of(other));
    }

    public Term minus(Term other) {
        return apply(Fn.SUBTRACT, other);
    }

    public Term times(Term other) {
        return apply(Fn.MULTIPLY, other);
    }

    public Term times(double other) {
        return times(of(other));
    }

    public Term over(Term other) {
        return apply(Fn.DIVIDE, other);
    }

    public Term atLeast(double bound) {
        return apply(Fn.MAX, of(bound));
    }

    public Term atMost(double bound) {
        return apply(Fn.MIN, of(bound));
    }

    public Term abs() {
        return apply(Fn.MAX, times(-1));
    }

    public Term less(Term other) {
        return apply(Fn.LESS, other);
    }

    public Term equalTo(Term other) {
        return apply(Fn.EQUAL, other);
    }

    /** Takes this term as the condition. */
    public Term select(Term then, Term otherwise) {
        return apply(Fn.SELECT, then, otherwise);
    }

    /** This where the condition holds, and 0 elsewhere. */
    public Term where(Term condition) {
        return condition.select(this, of(0));
    }

    public Term detached() {
        return of(new StopGradientOp(), this);
    }

    /** Reductions keep their axes, with size 1. With no axes they take all. */
    public Term sum(int... axes) {
        return of(new ReduceOp(ReduceOp.Kind.SUM, list(axes)), this);
    }

    public Term mean(int... axes) {
        return of(new ReduceOp(ReduceOp.Kind.MEAN, list(axes)), this);
    }

    public Term max(int... axes) {
        return of(new ReduceOp(ReduceOp.Kind.MAX, list(axes)), this);
    }

    public Term reshape(int... sizes) {
        return of(new ReshapeOp(list(sizes)), this);
    }

    public Term permute(int... order) {
        return of(new PermuteOp(list(order)), this);
    }

    public Term slice(int axis, int start, int end) {
        return of(new SliceOp(axis, start, end), this);
    }

    public Term matmul(Term other) {
        return of(new MatmulOp(), this, other);
    }

    /** This vector, along one axis of a tensor of that rank. */
    public Term along(int axis, int rank) {
        return reshape(Shape.of(1).withRank(rank).with(axis, shape.elements()).toArray());
    }

    /** Each element's position on an axis, with size 1 on the others. */
    public Term positions(int axis) {
        return iota(shape.size(shape.axis(axis))).along(shape.axis(axis), shape.rank());
    }

    private static List<Integer> list(int... values) {
        return Arrays.stream(values).boxed().toList();
    }
}
