package io.ringfire.internal.planner.rules;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.ActivationOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Pooling;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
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

/** Gives a node's rule its inputs, shapes and parameters, and lets it emit steps. */
final class LoweringContext {
    /** A rule's result: the node's output, and how to pass that output's gradient on. */
    record Lowered(Value output, Consumer<Value> backward) {}

    final Node node;
    final Emitter emit;
    final StateLayout state;
    private final Pass pass;

    LoweringContext(Node node, Pass pass) {
        this.node = node;
        this.pass = pass;
        emit = pass.emit;
        state = pass.state;
    }

    Value input(int index) {
        return pass.value(node.inputs().get(index));
    }

    Shape inputShape(int index) {
        return state.graph().shape(node.inputs().get(index));
    }

    Domain inputDomain(int index) {
        return pass.domain(inputShape(index));
    }

    Shape outputShape() {
        return state.graph().shape(node.name());
    }

    Domain outputDomain() {
        return pass.domain(outputShape());
    }

    /** The batch-norm groups if this node takes batch statistics, else null. */
    @Nullable
    NormGroups groups() {
        return node.frozen() ? null : pass.groups;
    }

    /** The max pool that alone reads this node, directly or through ReLUs that nothing else reads. */
    Optional<Pooling> followingMaxPool() {
        Optional<Node> reader = pass.soleReader(node);
        while (reader.isPresent()
                && reader.get().op() instanceof ActivationOp activation
                && (activation.kind() == ActivationOp.Kind.RELU || activation.kind() == ActivationOp.Kind.RELU6)) {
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
        return pass.wantsGradient(node.inputs().get(input));
    }

    /** Adds to an input's gradient; the supplier is called only if that gradient is wanted. */
    void passGradient(int input, Supplier<Value> gradient) {
        if (wantsGradient(input)) {
            Value value = gradient.get();
            pass.probe(Probes.Place.BACKWARD, node.name(), value);
            pass.addGradient(node.inputs().get(input), value);
        }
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
        return node.layer() + "." + role;
    }

    /** Moves a running statistic towards a batch's. */
    Expr blend(Expr running, Expr batch, double momentum) {
        Expr given = pass.builder.normMomentum;
        return given == null
                ? running.times(1 - momentum).plus(batch.times(momentum))
                : running.times(Expr.ONE.minus(given)).plus(batch.times(given));
    }
}
