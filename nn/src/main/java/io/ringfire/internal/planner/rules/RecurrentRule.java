package io.ringfire.internal.planner.rules;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.GruOp;
import io.ringfire.internal.graph.RecurrentOp;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans an unrolled GRU or LSTM. One matrix product handles the inputs of all time steps. Each time step then takes one
 * product and one map, both forward and backward. The backward pass recomputes the gates from the stored products, and
 * computes each weight's gradient in one product.
 */
final class RecurrentRule {
    /** One time step over {@link #cell}: each gate's two sums, and the states before and after. The first state is the output. */
    private record Cell(List<Expr> fromInput, List<Expr> recalled, List<Expr> before, List<Expr> after) {}

    private final LoweringContext context;
    private final Emitter emit;
    private final RecurrentOp op;
    private final int steps;

    /** One step's units, without padding. */
    private final Domain cell;

    /** The product with the inputs; with the states of all steps; and with one step's state. */
    private final ConvolutionPasses ofInputs;

    private final ConvolutionPasses ofStates;
    private final ConvolutionPasses ofState;
    private final Domain states;
    private final Domain gates;
    private final List<Cell> history = new ArrayList<>();

    static LoweringContext.Lowered lower(LoweringContext context, RecurrentOp op) {
        return new RecurrentRule(context, op).lower();
    }

    private RecurrentRule(LoweringContext context, RecurrentOp op) {
        this.context = context;
        this.op = op;
        emit = context.emit;
        Domain input = context.input(0).domain();
        steps = input.w();
        cell = new Domain(input.n(), 1, 1, op.units());
        states = Regions.withChannels(input, context.state.padded(op.units()));
        gates = Regions.withChannels(input, context.state.padded(op.gates() * op.units()));
        ofInputs = product("weight_ih_l0", input);
        ofStates = product("weight_hh_l0", states);
        ofState = product("weight_hh_l0", Regions.withChannels(cell, states.c()));
    }

    private ConvolutionPasses product(String role, Domain input) {
        return new ConvolutionPasses(
                context, role, new ConvolutionStep.Geometry(input, gates.c(), Window.POINT, Window.POINT, 1));
    }

    /** The next states, by PyTorch's formulas. */
    private List<Expr> advance(List<Expr> fromInput, List<Expr> recalled, List<Expr> before) {
        BiFunction<Integer, Fn, Expr> gate =
                (i, fn) -> fromInput.get(i).plus(recalled.get(i)).apply(fn);
        if (op instanceof GruOp) {
            Expr candidate = fromInput
                    .get(2)
                    .plus(gate.apply(0, Fn.SIGMOID).times(recalled.get(2)))
                    .apply(Fn.TANH);
            return List.of(
                    candidate.plus(gate.apply(1, Fn.SIGMOID).times(before.get(0).minus(candidate))));
        }
        Expr memory = gate.apply(1, Fn.SIGMOID)
                .times(before.get(1))
                .plus(gate.apply(0, Fn.SIGMOID).times(gate.apply(2, Fn.TANH)));
        return List.of(gate.apply(3, Fn.SIGMOID).times(memory.apply(Fn.TANH)), memory);
    }

    private LoweringContext.Lowered lower() {
        Slice x = emit.activation(context.input(0));
        Slice fromInputs = emit.store(ofInputs.forward(x));
        Slice all = op.lastStep() ? null : Regions.zeroPadded(emit, states, op.units());
        Slice earlier = context.isTraining() && context.isTrained() ? Regions.zeroPadded(emit, states, 0) : null;
        Domain one = ofState.geometry().input();
        Slice state = null;
        List<Expr> before = List.of(Expr.ZERO, Expr.ZERO);
        for (int step = 0; step < steps; step++) {
            Slice fromState = state == null ? null : emit.store(ofState.forward(state));
            List<Expr> fromInput = sums("bias_ih_l0", fromInputs, gates, step);
            List<Expr> recalled =
                    sums("bias_hh_l0", fromState, ofState.geometry().output(), 0);
            List<Expr> after = advance(fromInput, recalled, before);
            history.add(new Cell(fromInput, recalled, before.subList(0, after.size()), after));
            state = Regions.zeroPadded(emit, one, op.units());
            List<MapStep.Store> stores =
                    new ArrayList<>(List.of(new MapStep.Store(View.dense(state, one), after.get(0))));
            before = Stream.concat(
                            Stream.of(Expr.load(View.dense(state, one))),
                            keep(after.subList(1, after.size()), stores).stream())
                    .toList();
            if (all != null) {
                stores.add(new MapStep.Store(at(all, states, step, 0), after.get(0)));
            }
            if (earlier != null && step + 1 < steps) {
                stores.add(new MapStep.Store(at(earlier, states, step + 1, 0), after.get(0)));
            }
            emit.map(cell, emit.arithmetic(), stores);
        }
        return new LoweringContext.Lowered(
                Value.in(all == null ? requireNonNull(state) : all, context.outputDomain()),
                dy -> backward(dy, x, earlier));
    }

    /** Each gate's bias, plus its part of a product if there is one. */
    private List<Expr> sums(String bias, @Nullable Slice product, Domain domain, int step) {
        return IntStream.range(0, op.gates())
                .mapToObj(gate -> Expr.load(
                                View.perChannel(context.parameter(bias).part((long) gate * op.units(), op.units())))
                        .plus(product == null ? Expr.ZERO : Expr.load(at(product, domain, step, gate))))
                .toList();
    }

    /** Adds stores of those values, in the arithmetic type, and returns their loads. */
    private List<Expr> keep(List<Expr> values, List<MapStep.Store> stores) {
        List<Expr> loads = new ArrayList<>();
        for (Expr value : values) {
            if (value.equals(Expr.ZERO)) {
                loads.add(value);
                continue;
            }
            View kept = View.dense(emit.temporary(emit.arithmetic(), cell.points()), cell);
            stores.add(new MapStep.Store(kept, value));
            loads.add(Expr.load(kept));
        }
        return loads;
    }

    /** {@code earlier} holds the state before each step, if the layer is trained. */
    private void backward(Value gradient, Slice x, @Nullable Slice earlier) {
        Slice dy = emit.store(gradient);
        Slice toInputs = Regions.zeroPadded(emit, gates, op.gates() * op.units());
        Slice toStates = earlier == null ? null : Regions.zeroPadded(emit, gates, op.gates() * op.units());
        List<Expr> carried = new ArrayList<>(List.of(op.lastStep() ? gradient.expr() : Expr.ZERO, Expr.ZERO));
        for (int step = steps - 1; step >= 0; step--) {
            if (!op.lastStep()) {
                carried.set(0, Expr.load(at(dy, states, step, 0)).plus(carried.get(0)));
            }
            carried = stepBack(step, carried, toInputs, toStates);
        }
        if (earlier != null && toStates != null) {
            ofStates.filterGradient(earlier, toStates);
            context.sumGradient("bias_hh_l0", Value.in(toStates, gates));
            ofInputs.filterGradient(x, toInputs);
            context.sumGradient("bias_ih_l0", Value.in(toInputs, gates));
        }
        context.passGradient(0, () -> ofInputs.dataGradient(toInputs));
    }

    /** Stores the gradients of one step's two products, and returns those of the states before it. */
    private List<Expr> stepBack(int step, List<Expr> carried, Slice toInputs, @Nullable Slice toStates) {
        Cell now = history.get(step);
        List<Expr> all = Derivatives.backpropagate(
                now.after(),
                carried,
                Stream.of(now.fromInput(), now.recalled(), now.before())
                        .flatMap(List::stream)
                        .toList());
        List<Expr> ofRecalled = all.subList(op.gates(), 2 * op.gates());
        List<MapStep.Store> stores = new ArrayList<>(stores(toInputs, gates, step, all));
        if (toStates != null) {
            stores.addAll(stores(toStates, gates, step, ofRecalled));
        }
        if (step == 0) {
            emit.map(cell, emit.arithmetic(), stores);
            return List.of();
        }
        Domain one = ofState.geometry().output();
        Slice toState = Regions.zeroPadded(emit, one, op.gates() * op.units());
        stores.addAll(stores(toState, one, 0, ofRecalled));
        List<Expr> kept = keep(all.subList(2 * op.gates(), all.size()), stores);
        emit.map(cell, emit.arithmetic(), stores);
        kept.set(0, ofState.dataGradient(toState).expr().plus(kept.get(0)));
        return kept;
    }

    private List<MapStep.Store> stores(Slice target, Domain domain, int step, List<Expr> values) {
        return IntStream.range(0, op.gates())
                .mapToObj(gate -> new MapStep.Store(at(target, domain, step, gate), values.get(gate)))
                .toList();
    }

    /** One gate's units at one step of a dense tensor. */
    private View at(Slice slice, Domain domain, int step, int gate) {
        return View.strided(
                slice.from((long) step * domain.c() + (long) gate * op.units()),
                (long) domain.w() * domain.c(),
                0,
                0,
                1);
    }
}
