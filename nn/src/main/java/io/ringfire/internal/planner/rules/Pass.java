package io.ringfire.internal.planner.rules;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.InputOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Stage;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.PipelineMessages;
import io.ringfire.internal.planner.emit.PlanBuilder;
import io.ringfire.internal.planner.emit.Probes;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.planner.layout.NormGroups;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans one micro-batch on one stage. It applies each node's rule in the forward direction, and then in the backward
 * direction.
 */
public final class Pass {
    public final PlanBuilder builder;
    public final Emitter emit;
    final StateLayout state;

    /** Null unless training. */
    final @Nullable NormGroups groups;

    private final Stage stage;
    private final int firstSlot;
    private final int slots;
    private final Map<String, Value> values = new HashMap<>();
    private final Map<String, Value> gradients = new HashMap<>();
    private final Map<String, Consumer<Value>> backwards = new HashMap<>();
    private final Set<String> wantingGradient = new HashSet<>();

    /** How often each node's output is read, by this stage's nodes, by the next stage or as a target. */
    private final Map<String, Integer> readers = new HashMap<>();

    private List<Node> order = List.of();

    /** For that range of this rank's slots. */
    public Pass(PlanBuilder builder, int firstSlot, int slots, @Nullable NormGroups groups) {
        this.builder = builder;
        this.firstSlot = firstSlot;
        this.slots = slots;
        this.groups = groups;
        emit = builder.emit;
        state = builder.state;
        stage = state.stage();
    }

    boolean isTraining() {
        return groups != null;
    }

    boolean isFirst() {
        return firstSlot == 0;
    }

    void probe(Probes.Place place, String layer, Value value) {
        if (builder.probes != null) {
            builder.probes.add(emit, place, layer, firstSlot, value);
        }
    }

    /** Plans this stage's part of all that the target nodes depend on. */
    public void forward(List<String> targets, StoredRows rows, boolean augment) {
        List<Node> all = state.graph().upTo(targets);
        for (Node node : all) {
            boolean learns = state.graph().learns(node);
            if (isTraining() && (learns || node.inputs().stream().anyMatch(this::wantsGradient))) {
                wantingGradient.add(node.name());
            }
        }
        order = all.stream().filter(stage::holds).toList();
        List<String> sent = stage.sent();
        Stream.concat(
                        (stage.isLast() ? targets : sent).stream(),
                        order.stream().flatMap(node -> node.inputs().stream()))
                .forEach(read -> readers.merge(read, 1, Integer::sum));
        receive(PipelineMessages.PREVIOUS, "activations", stage.received(), values::put);
        for (Node node : order) {
            emit.label(node.name());
            if (node.op() instanceof InputOp) {
                values.put(node.name(), gather(node.name(), rows, augment));
                probe(Probes.Place.INPUT, node.name(), value(node.name()));
                continue;
            }
            LoweringContext.Lowered lowered = Rules.lower(new LoweringContext(node, this));
            builder.addShares();
            emit.settle(lowered.output(), readers.getOrDefault(node.name(), 0));
            probe(Probes.Place.FORWARD, node.name(), lowered.output());
            values.put(node.name(), lowered.output());
            backwards.put(node.name(), lowered.backward());
        }
        builder.messages.send(
                PipelineMessages.NEXT,
                message("activations"),
                sent.stream().map(this::value).toList());
    }

    private void receive(int neighbour, String what, List<String> nodes, BiConsumer<String, Value> use) {
        List<Value> received = builder.messages.receive(
                neighbour,
                message(what),
                nodes.stream().map(node -> domain(state.graph().shape(node))).toList());
        for (int i = 0; i < nodes.size(); i++) {
            use.accept(nodes.get(i), received.get(i));
        }
    }

    private String message(String what) {
        return what + " of micro-batch " + firstSlot / slots;
    }

    private Value gather(String input, StoredRows rows, boolean augment) {
        Shape shape = state.graph().shape(input);
        Domain domain = domain(shape);
        Slice output = emit.activation(domain);
        emit.add(new GatherStep(
                input,
                domain,
                shape.channels(),
                shape.rank() == 3 ? rows.images() : null,
                rows.input(state.graph(), input),
                picks(),
                augment && shape.rank() == 3,
                state.scaling(input),
                output));
        return Value.in(output, domain);
    }

    /**
     * Plans the gradients, from the output's that was added or from the next stage's. It says after each layer how much of
     * {@link StateLayout#sums} this pass is done with.
     */
    public void backward(LongConsumer finishedUpTo) {
        receive(
                PipelineMessages.NEXT,
                "gradients",
                stage.sent().stream().filter(this::wantsGradient).toList(),
                this::addGradient);
        Map<String, Node> firstUses = new HashMap<>();
        order.forEach(node -> firstUses.putIfAbsent(node.layer(), node));
        for (int i = order.size() - 1; i >= 0; i--) {
            Node node = order.get(i);
            if (!wantsGradient(node.name())) {
                continue;
            }
            emit.label(node.name() + " backward");
            Value dy = requireNonNull(gradients.get(node.name()));
            emit.settle(dy, 1);
            requireNonNull(backwards.get(node.name())).accept(dy);
            builder.addShares();
            // A layer's first use is the last to add to its gradients.
            if (state.isTrained(node) && node.equals(firstUses.get(node.layer()))) {
                finishedUpTo.accept(state.gradientEnd(node));
            }
        }
        finishedUpTo.accept(state.sums().elements());
        builder.messages.send(
                PipelineMessages.PREVIOUS,
                message("gradients"),
                stage.received().stream()
                        .filter(this::wantsGradient)
                        .map(node -> requireNonNull(gradients.get(node)))
                        .toList());
    }

    /** The node of this stage that reads a node's output, if nothing else does. */
    Optional<Node> soleReader(Node node) {
        return readers.getOrDefault(node.name(), 0) == 1
                ? order.stream()
                        .filter(other -> other.inputs().contains(node.name()))
                        .findFirst()
                : Optional.empty();
    }

    Domain domain(Shape shape) {
        return new Domain(slots, shape.height(), shape.width(), state.padded(shape.channels()));
    }

    public Value value(String node) {
        return requireNonNull(values.get(node));
    }

    /** Gives a node another value, once no layer is left to read it. */
    public void replace(String node, Expr other) {
        values.put(node, value(node).with(other));
    }

    Slice picks() {
        return builder.stepInputs
                .picks()
                .part((long) firstSlot * GatherStep.PICK_FIELDS, (long) slots * GatherStep.PICK_FIELDS);
    }

    /** This rank's real rows from the pass's first slot on. */
    Expr rowsFromHere() {
        return builder.stepInputs.rowsFrom(firstSlot);
    }

    Expr isReal() {
        return Expr.index(Axis.N).less(rowsFromHere());
    }

    boolean wantsGradient(String node) {
        return wantingGradient.contains(node);
    }

    public void addGradient(String node, Value gradient) {
        gradients.merge(node, gradient, (a, b) -> {
            // A node with many readers would otherwise keep all their gradients alive, in one ever longer expression.
            emit.settle(a, 1);
            return a.with(a.expr().plus(b.expr()));
        });
    }
}
