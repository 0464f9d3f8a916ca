package io.ringfire.internal.planner.rules;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.KernelOp;
import io.ringfire.internal.graph.LinearOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.PointwiseOp;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Term;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Pooling;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Probes;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.planner.layout.NormGroups;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepInputs;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a primitive's rule its inputs, shapes and parameters, and lets it emit steps. The rule of a {@link KernelOp} sees only
 * padded, channels-last domains.
 */
final class LoweringContext {
    /** A rule's result: the output, and how to pass its gradient on. That gradient has the output's layout. */
    record Lowered(Value output, Consumer<Value> backward) {
        static Lowered fixed(Value output) {
            return new Lowered(output, dy -> {});
        }
    }

    /** The layer that the term is part of. */
    final Node node;

    final Term term;
    final Emitter emit;
    final StateLayout state;
    private final Pass pass;
    private final List<Value> inputs;

    LoweringContext(Node node, Term term, Pass pass) {
        this.node = node;
        this.term = term;
        this.pass = pass;
        emit = pass.emit;
        state = pass.state;
        inputs = term.inputs().stream()
                .map(pass::value)
                .map(x -> term.op() instanceof KernelOp
                        ? Movement.as(emit, x, kernelLayout(x.layout().sizes()))
                        : x)
                .toList();
    }

    /** Applies the term's rule. */
    Lowered lower() {
        Lowered lowered = Rules.lower(this);
        return new Lowered(labelled(lowered.output(), outputShape()).withWide(term.isWide()), lowered.backward());
    }

    private Layout kernelLayout(List<Integer> sizes) {
        Layout layout = Layout.rowMajor(sizes).withInnermost(term.op() instanceof LinearOp ? sizes.size() - 1 : 1);
        return layout.withWidth(state.padded(layout.width()));
    }

    /** Names the axes of a kernel's domain. Its height and width may not be the shape's: see {@link EarlyPool}. */
    private Value labelled(Value value, Shape shape) {
        if (!(term.op() instanceof KernelOp)) {
            return value;
        }
        Domain domain = value.domain();
        Shape actual = shape.rank() == 3 ? Shape.of(shape.channels(), domain.h(), domain.w()) : shape;
        return value.relabelled(kernelLayout(Layout.rowMajor(domain.n(), actual).sizes()));
    }

    Value input(int index) {
        return inputs.get(index);
    }

    Shape inputShape(int index) {
        return term.inputs().get(index).shape();
    }

    Shape outputShape() {
        return term.shape();
    }

    /** The output's layout in PyTorch's order. */
    Layout rowMajor() {
        return pass.rowMajor(term);
    }

    /** For a kernel. */
    Domain inputDomain() {
        return kernelLayout(pass.rowMajor(term.inputs().get(0)).sizes()).domain();
    }

    Domain outputDomain() {
        return kernelLayout(rowMajor().sizes()).domain();
    }

    int channels(Shape shape) {
        return shape.size(term.op() instanceof LinearOp ? shape.rank() - 1 : 0);
    }

    /** The batch-norm groups if this node takes batch statistics, else null. */
    @Nullable
    NormGroups groups() {
        return node.frozen() ? null : pass.groups;
    }

    /** The max pool that alone reads this term, directly or through constant bounds, such as ReLU's, that nothing else reads. */
    Optional<Pooling> followingMaxPool() {
        Optional<Term> reader = pass.soleReader(term);
        while (reader.isPresent()
                && reader.get().op() instanceof PointwiseOp bound
                && (bound.kind() == Fn.MAX || bound.kind() == Fn.MIN)
                && reader.get().inputs().get(1).scalar().isPresent()) {
            reader = pass.soleReader(reader.get());
        }
        return emit.isFused()
                        && reader.isPresent()
                        && reader.get().op() instanceof PoolOp pool
                        && pool.kind() == PoolOp.Kind.MAX
                ? Optional.of(new Pooling(pool.kind(), outputDomain(), pool.height(), pool.width()))
                : Optional.empty();
    }

    Expr scalar(StepInputs.Scalar scalar) {
        return pass.builder.stepInputs.load(scalar);
    }

    boolean isTraining() {
        return pass.isTraining();
    }

    /** The rows picked for this micro-batch. */
    Slice picks() {
        return pass.picks();
    }

    /** This rank's real rows from this micro-batch on. */
    Expr rowsFromHere() {
        return pass.rowsFromHere();
    }

    /** Whether a point's row is real, and not padding. */
    Expr isReal() {
        return pass.isReal();
    }

    /** In training, an expression that is made zero in the rows that are padding. */
    Expr inRealRows(Expr value, Layout layout) {
        if (!isTraining() || !term.isBatched()) {
            return value;
        }
        long[] strides = new long[layout.rank()];
        strides[0] = 1;
        return value.where(Expr.ZERO.less(Expr.load(layout.view(pass.rowsFromEachSlot(), strides))));
    }

    /** One of the layer's parameters, in the master weights. */
    Slice parameter(String role) {
        return state.part(state.weights(), name(role));
    }

    Slice filter(String role) {
        return state.part(state.filters(), name(role));
    }

    Expr perChannel(String role) {
        return Expr.load(View.perChannel(parameter(role)));
    }

    boolean isTrained() {
        return state.isTrained(node);
    }

    boolean isTrained(String role) {
        return state.isTrained(name(role));
    }

    boolean wantsGradient(int input) {
        return term.op().isDifferentiable(input)
                && pass.wantsGradient(term.inputs().get(input));
    }

    /** Adds to an input's gradient; the supplier is called only if that gradient is wanted. */
    void passGradient(int input, Supplier<Value> gradient) {
        if (wantsGradient(input)) {
            Term source = term.inputs().get(input);
            Value value = labelled(gradient.get(), source.shape());
            pass.probe(Probes.Place.BACKWARD, node.name(), source, value);
            pass.addGradient(source, value);
        }
    }

    /** If an input is a tensor of weights: where to write this term's share of its gradient. */
    Optional<Slice> gradientOfWeights(int input) {
        return pass.weightsOf(term.inputs().get(input))
                .map(name -> pass.builder.share(state.part(state.gradients(), name), emit.arithmetic()));
    }

    /** Where to write this node's share of a parameter's gradient, in the given type. */
    Slice gradientTarget(String role, DataType type) {
        return pass.builder.share(state.part(state.gradients(), name(role)), type);
    }

    /** Adds the sum of a gradient over all rows and positions to that of a parameter with a value for each channel. */
    void sumGradient(String role, Value gradient) {
        emit.sumPerChannel(
                gradient.domain(),
                emit.arithmetic(),
                List.of(new ReduceStep.Sum(gradientTarget(role, emit.arithmetic()), gradient.expr())));
    }

    /** Where to write this micro-batch's share of {@link StateLayout#normSums}. */
    Slice normSumsTarget() {
        return pass.builder.share(state.normSums(node), emit.arithmetic());
    }

    /** Adds a change to lasting state, which happens once a step, in the last section. */
    void afterUpdate(Consumer<Expr> givenHealthy) {
        if (pass.isFirst()) {
            pass.builder.updates.add(givenHealthy);
        }
    }

    private String name(String role) {
        return role.isEmpty() ? node.layer() : node.layer() + "." + role;
    }

    /** Moves a running statistic towards a batch's. */
    Expr blend(Expr running, Expr batch, double momentum) {
        Expr given = pass.builder.normMomentum;
        return given == null
                ? running.times(1 - momentum).plus(batch.times(momentum))
                : running.times(Expr.ONE.minus(given)).plus(batch.times(given));
    }
}
