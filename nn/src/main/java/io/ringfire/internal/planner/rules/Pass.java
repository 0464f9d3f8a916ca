package io.ringfire.internal.planner.rules;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.InputOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.ParameterOp;
import io.ringfire.internal.graph.PrimitiveGraph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Stage;
import io.ringfire.internal.graph.Stages;
import io.ringfire.internal.graph.Term;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.PipelineMessages;
import io.ringfire.internal.planner.emit.PlanBuilder;
import io.ringfire.internal.planner.emit.Probes;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.planner.layout.NormGroups;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans one micro-batch on one stage. It applies each primitive's rule in the forward direction, and then in the backward direction. */
public final class Pass {
    /** Inside a layer, a large value with one of these is stored if it has several readers. */
    private static final Set<Fn> COSTLY =
            Set.of(Fn.EXP, Fn.LOG, Fn.SOFTPLUS, Fn.SIGMOID, Fn.TANH, Fn.GELU, Fn.ERF, Fn.SIN, Fn.COS, Fn.POW);

    public final PlanBuilder builder;
    public final Emitter emit;
    final StateLayout state;

    /** Null unless training. */
    final @Nullable NormGroups groups;

    private final Stage stage;
    private final int firstSlot;
    private final int slots;
    private final Map<Term, Value> values = new HashMap<>();
    private final Map<Term, Value> gradients = new HashMap<>();
    private final Map<Term, Consumer<Value>> backwards = new HashMap<>();
    private final Map<Term, String> weights = new HashMap<>();
    private final Set<Term> wantingGradient = new HashSet<>();

    /** What reads each term on this stage. The next stage, or whatever reads a target, counts as the term itself. */
    private final Map<Term, List<Term>> readers = new HashMap<>();

    private final List<PrimitiveGraph.Layer> order = new ArrayList<>();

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

    /** Probes name rows, so a value that is the same for all has none. */
    void probe(Probes.Place place, String layer, Term term, Value value) {
        if (builder.probes != null && term.isBatched()) {
            builder.probes.add(emit, place, layer, firstSlot, value);
        }
    }

    /** Plans this stage's part of all that the target nodes depend on. */
    public void forward(List<String> targets, StoredRows rows, boolean augment) {
        List<PrimitiveGraph.Layer> all = state.graph().upTo(targets).stream()
                .map(node -> builder.primitives.layer(node.name()))
                .toList();
        all.forEach(this::findGradients);
        List<PrimitiveGraph.Layer> own =
                all.stream().filter(layer -> stage.holds(layer.node())).toList();
        List<String> leaving = stage.isLast() ? targets : stage.sent();
        leaving.forEach(node -> noteReader(term(node), term(node)));
        Map<String, Long> uses = Stream.concat(
                        leaving.stream(), own.stream().flatMap(layer -> layer.node().inputs().stream()))
                .collect(Collectors.groupingBy(node -> node, Collectors.counting()));
        own.forEach(this::noteReaders);
        if (!stage.isWhole() && builder.forms.isEmpty()) {
            findForms(targets, rows);
        }
        receive(PipelineMessages.PREVIOUS, "activations", stage.received(), values::put);
        for (PrimitiveGraph.Layer layer : own) {
            if (layer.node().op() instanceof InputOp) {
                values.put(layer.result(), gather(layer.node().name(), rows, augment));
                probe(Probes.Place.INPUT, layer.node().name(), layer.result(), value(layer.result()));
            } else {
                lower(layer);
                Value result = value(layer.result());
                if (result.expr()
                        instanceof
                        Expr.Apply) { // One layer's terms mostly share a step, and so count as one reader, unless
                    // storing would narrow what they load.
                    emit.settle(
                            result,
                            emit.wouldNarrow(result)
                                    ? readersOf(layer.result()).size()
                                    : uses.getOrDefault(layer.node().name(), 0L).intValue());
                }
                probe(Probes.Place.FORWARD, layer.node().name(), layer.result(), result);
            }
        }
        send(PipelineMessages.NEXT, "activations", stage.sent(), this::value);
    }

    /** Plans more terms, on values that it has or is given. */
    void extend(Node node, List<Term> results, Map<Term, Value> given) {
        values.putAll(given);
        PrimitiveGraph.Layer layer = new PrimitiveGraph.Layer(node, Term.upTo(results, values::containsKey));
        findGradients(layer);
        noteReaders(layer);
        lower(layer);
    }

    private void findGradients(PrimitiveGraph.Layer layer) {
        for (Term term : layer.terms()) {
            if (isTraining()
                    && (layer.learns(term)
                            || IntStream.range(0, term.inputs().size())
                                    .anyMatch(i -> term.op().isDifferentiable(i)
                                            && wantsGradient(term.inputs().get(i))))) {
                wantingGradient.add(term);
            }
        }
    }

    private void noteReaders(PrimitiveGraph.Layer layer) {
        layer.terms().forEach(term -> term.inputs().forEach(input -> noteReader(input, term)));
    }

    private void noteReader(Term term, Term reader) {
        readers.computeIfAbsent(term, unused -> new ArrayList<>()).add(reader);
    }

    private List<Term> readersOf(Term term) {
        return readers.getOrDefault(term, List.of());
    }

    private void lower(PrimitiveGraph.Layer layer) {
        order.add(layer);
        emit.label(layer.node().name());
        Optional<LoweringContext.Lowered> whole = AttentionRule.lower(this, layer.node());
        if (whole.isPresent()) {
            values.put(layer.result(), whole.get().output());
            backwards.put(layer.result(), whole.get().backward());
            return;
        }
        for (Term term : layer.terms()) {
            LoweringContext.Lowered lowered = new LoweringContext(layer.node(), term, this).lower();
            builder.addShares();
            Value value = lowered.output();
            if (emit.isFused() && !term.equals(layer.result())) {
                emit.settle(value, isCostly(value) ? readersOf(term).size() : 1);
            }
            values.put(term, value);
            backwards.put(term, lowered.backward());
            if (term.op() instanceof ParameterOp parameter) {
                weights.put(term, parameter.name(layer.node().layer()));
            }
        }
    }

    private static boolean isCostly(Value value) {
        return value.layout().points() >= Emitter.FEW_POINTS
                && (value.passes() > 1
                        || value.nodes().stream()
                                .anyMatch(node -> node instanceof Expr.Apply apply && COSTLY.contains(apply.fn())));
    }

    /** Both sides of a cut must agree on layouts, so each takes those of the uncut network. */
    private void findForms(List<String> targets, StoredRows rows) {
        Pass uncut = new Pass(
                new PlanBuilder(state.of(Stages.whole(state.graph()).get(0)), slots, false, null), 0, slots, null);
        uncut.forward(targets, rows, false);
        state.graph().upTo(targets).forEach(node -> builder.forms.put(node.name(), uncut.value(node.name())));
    }

    private Value form(String node) {
        return requireNonNull(builder.forms.get(node));
    }

    private void send(int neighbour, String what, List<String> nodes, Function<Term, Value> values) {
        builder.messages.send(
                neighbour,
                message(what),
                nodes.stream()
                        .map(node -> Movement.as(
                                        emit,
                                        values.apply(term(node)),
                                        form(node).layout())
                                .withWide(form(node).isWide()))
                        .toList());
    }

    private void receive(int neighbour, String what, List<String> nodes, BiConsumer<Term, Value> use) {
        List<Value> received = builder.messages.receive(
                neighbour, message(what), nodes.stream().map(this::form).toList());
        for (int i = 0; i < nodes.size(); i++) {
            use.accept(term(nodes.get(i)), received.get(i));
        }
    }

    private String message(String what) {
        return what + " of micro-batch " + firstSlot / slots;
    }

    private Value gather(String input, StoredRows rows, boolean augment) {
        emit.label(input);
        Shape shape = state.graph().shape(input);
        Slice column = rows.input(state.graph(), input);
        if (state.graph().holdsIds(input)) {
            Value whole = gatherExactly(column, rows.shape(state.graph(), input));
            return whole.layout().size(1) == shape.size(0) ? whole : Movement.slice(emit, whole, 1, 0, shape.size(0));
        }
        Layout layout = Layout.rowMajor(slots, shape).withInnermost(1).withWidth(state.padded(shape.channels()));
        Slice output = emit.activation(layout.domain());
        emit.add(new GatherStep(
                input,
                layout.domain(),
                shape.channels(),
                shape.rank() == 3 ? rows.images() : null,
                column,
                picks(),
                augment && shape.rank() == 3,
                state.scaling(input),
                output));
        return Value.in(output, layout);
    }

    /** The picked rows of a stored column, as they are. */
    Value gatherExactly(Slice column, Shape shape) {
        Domain domain = new Domain(slots, 1, 1, shape.elements());
        Slice output = emit.temporary(emit.arithmetic(), domain.points());
        emit.add(new GatherStep(emit.label(), domain, domain.c(), column, picks(), false, null, output));
        return Value.in(output, Layout.rowMajor(slots, shape)).withWide(true);
    }

    /**
     * Plans the gradients, from those that were added or from the next stage's. It says after each layer how much of
     * {@link StateLayout#sums} this pass is done with.
     */
    public void backward(LongConsumer finishedUpTo) {
        receive(PipelineMessages.NEXT, "gradients", wanting(stage.sent()), this::addGradient);
        Map<String, Node> firstUses = new HashMap<>();
        order.forEach(layer -> firstUses.putIfAbsent(layer.node().layer(), layer.node()));
        for (int i = order.size() - 1; i >= 0; i--) {
            Node node = order.get(i).node();
            List<Term> terms = order.get(i).terms();
            emit.label(node.name() + " backward");
            for (int j = terms.size() - 1; j >= 0; j--) {
                Value dy = gradients.get(terms.get(j));
                if (dy != null) {
                    emit.settle(dy, 1);
                    requireNonNull(backwards.get(terms.get(j))).accept(dy);
                    builder.addShares();
                }
            }
            // A layer's first use is the last to add to its gradients.
            if (!node.frozen() && state.isTrained(node) && node.equals(firstUses.get(node.layer()))) {
                finishedUpTo.accept(state.gradientEnd(node));
            }
        }
        finishedUpTo.accept(state.sums().elements());
        send(
                PipelineMessages.PREVIOUS,
                "gradients",
                wanting(stage.received()),
                term -> gradients.getOrDefault(term, value(term).with(Expr.ZERO)));
    }

    private List<String> wanting(List<String> nodes) {
        return nodes.stream().filter(node -> wantsGradient(term(node))).toList();
    }

    /** The term of this stage that reads a term, if nothing else does. */
    Optional<Term> soleReader(Term term) {
        return readersOf(term).size() == 1
                ? Optional.of(readersOf(term).get(0)).filter(reader -> !reader.equals(term))
                : Optional.empty();
    }

    /** The name of the weights that a term is, if it is a parameter of this stage. */
    Optional<String> weightsOf(Term term) {
        return Optional.ofNullable(weights.get(term));
    }

    Layout rowMajor(Term term) {
        return Layout.rowMajor(term.isBatched() ? slots : 1, term.shape());
    }

    Term term(String node) {
        return builder.primitives.result(node);
    }

    public Value value(String node) {
        return value(term(node));
    }

    Value value(Term term) {
        return requireNonNull(values.get(term));
    }

    /** Gives a node another value, once no layer is left to read it. */
    public void replace(String node, Value other) {
        values.put(term(node), other);
    }

    int slots() {
        return slots;
    }

    Slice picks() {
        return builder.stepInputs
                .picks()
                .part((long) firstSlot * GatherStep.PICK_FIELDS, (long) slots * GatherStep.PICK_FIELDS);
    }

    /** For each of the pass's slots, this rank's real rows from it on. */
    Slice rowsFromEachSlot() {
        return builder.stepInputs.rowsFrom().part(firstSlot, slots);
    }

    /** This rank's real rows from the pass's first slot on. */
    Expr rowsFromHere() {
        return Expr.load(View.scalar(rowsFromEachSlot(), 0));
    }

    Expr isReal() {
        return Expr.index(Axis.N).less(rowsFromHere());
    }

    boolean wantsGradient(Term term) {
        return wantingGradient.contains(term);
    }

    void addGradient(Term term, Value gradient) {
        Value like = value(term);
        gradients.merge(term, Movement.as(emit, gradient, like.layout()).withWide(like.isWide()), (a, b) -> {
            // A term with many readers would otherwise keep all their gradients alive, in one ever longer expression.
            emit.settle(a, 1);
            return a.with(a.expr().plus(b.expr()));
        });
    }
}
