package io.ringfire.internal.planner.rules;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.GruOp;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Fn;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plans an unrolled GRU. One matrix product handles the inputs of all time steps. Each time step then takes one product
 * and one map, both forward and backward. The backward pass recomputes the gates from the stored products, and computes
 * each weight's gradient in one product.
 */
final class GruRule {
    private static final int GATES = 3;

    /** What the backward pass needs of one step, over {@link #cell}. */
    private record Gates(Expr reset, Expr update, Expr candidate, Expr recalled, Expr before) {}

    private final LoweringContext context;
    private final Emitter emit;
    private final GruOp op;
    private final int steps;

    /** One step's units, without padding. */
    private final Domain cell;

    /** The product with the inputs; with the states of all steps; and with one step's state. */
    private final ConvolutionPasses ofInputs;

    private final ConvolutionPasses ofStates;
    private final ConvolutionPasses ofState;
    private final Domain states;
    private final Domain gates;
    private final List<Gates> history = new ArrayList<>();

    static LoweringContext.Lowered lower(LoweringContext context, GruOp op) {
        return new GruRule(context, op).lower();
    }

    private GruRule(LoweringContext context, GruOp op) {
        this.context = context;
        this.op = op;
        emit = context.emit;
        Domain input = context.input(0).domain();
        steps = input.w();
        cell = new Domain(input.n(), 1, 1, op.units());
        states = Regions.withChannels(input, context.state.padded(op.units()));
        gates = Regions.withChannels(input, context.state.padded(GATES * op.units()));
        ofInputs = product("weight_ih_l0", input);
        ofStates = product("weight_hh_l0", states);
        ofState = product("weight_hh_l0", Regions.withChannels(cell, states.c()));
    }

    private ConvolutionPasses product(String role, Domain input) {
        return new ConvolutionPasses(
                context, role, new ConvolutionStep.Geometry(input, gates.c(), Window.POINT, Window.POINT, 1));
    }

    private LoweringContext.Lowered lower() {
        Slice x = emit.store(context.input(0));
        Slice fromInputs = emit.store(ofInputs.forward(x));
        Slice all = op.lastStep() ? null : Regions.zeroPadded(emit, states, op.units());
        Slice earlier = context.isTraining() && context.isTrained() ? Regions.zeroPadded(emit, states, 0) : null;
        Domain one = ofState.geometry().input();
        Slice state = null;
        for (int step = 0; step < steps; step++) {
            Gates now = gates(fromInputs, step, state);
            history.add(now);
            state = Regions.zeroPadded(emit, one, op.units());
            Expr next = now.candidate().plus(now.update().times(now.before().minus(now.candidate())));
            List<MapStep.Store> stores = new ArrayList<>(List.of(new MapStep.Store(View.dense(state, one), next)));
            if (all != null) {
                stores.add(new MapStep.Store(at(all, states, step, 0), next));
            }
            if (earlier != null && step + 1 < steps) {
                stores.add(new MapStep.Store(at(earlier, states, step + 1, 0), next));
            }
            emit.map(cell, emit.arithmetic(), stores);
        }
        return new LoweringContext.Lowered(
                Value.in(all == null ? requireNonNull(state) : all, context.outputDomain()),
                dy -> backward(dy, x, earlier));
    }

    private Gates gates(Slice fromInputs, int step, @Nullable Slice state) {
        Slice fromState = state == null ? null : emit.store(ofState.forward(state));
        IntFunction<Expr> input = gate -> bias("bias_ih_l0", gate).plus(Expr.load(at(fromInputs, gates, step, gate)));
        IntFunction<Expr> recalled = gate -> bias("bias_hh_l0", gate)
                .plus(
                        fromState == null
                                ? Expr.ZERO
                                : Expr.load(at(fromState, ofState.geometry().output(), 0, gate)));
        Expr reset = input.apply(0).plus(recalled.apply(0)).apply(Fn.SIGMOID);
        return new Gates(
                reset,
                input.apply(1).plus(recalled.apply(1)).apply(Fn.SIGMOID),
                input.apply(2).plus(reset.times(recalled.apply(2))).apply(Fn.TANH),
                recalled.apply(2),
                state == null
                        ? Expr.ZERO
                        : Expr.load(View.dense(state, ofState.geometry().input())));
    }

    /** {@code earlier} holds the state before each step, if the layer is trained. */
    private void backward(Value gradient, Slice x, @Nullable Slice earlier) {
        Slice dy = emit.store(gradient);
        Slice toInputs = Regions.zeroPadded(emit, gates, GATES * op.units());
        Slice toStates = earlier == null ? null : Regions.zeroPadded(emit, gates, GATES * op.units());
        Expr carried = op.lastStep() ? gradient.expr() : Expr.ZERO;
        for (int step = steps - 1; step >= 0; step--) {
            Expr dh =
                    op.lastStep() ? carried : Expr.load(at(dy, states, step, 0)).plus(carried);
            carried = stepBack(step, dh, toInputs, toStates);
        }
        if (earlier != null && toStates != null) {
            ofStates.filterGradient(earlier, toStates);
            context.sumGradient("bias_hh_l0", Value.in(toStates, gates));
            ofInputs.filterGradient(x, toInputs);
            context.sumGradient("bias_ih_l0", Value.in(toInputs, gates));
        }
        context.passGradient(0, () -> ofInputs.dataGradient(toInputs));
    }

    /** Stores the gradients of one step's two products, and returns that of the state before it. */
    private Expr stepBack(int step, Expr dh, Slice toInputs, @Nullable Slice toStates) {
        Gates now = history.get(step);
        Expr candidate = dh.times(Expr.ONE.minus(now.update()))
                .times(Expr.ONE.minus(now.candidate().times(now.candidate())));
        Expr update = dh.times(now.before().minus(now.candidate())).times(PointwiseRules.sigmoidSlope(now.update()));
        Expr reset = candidate.times(now.recalled()).times(PointwiseRules.sigmoidSlope(now.reset()));
        List<Expr> ofRecalled = List.of(reset, update, candidate.times(now.reset()));
        List<MapStep.Store> stores = new ArrayList<>(stores(toInputs, gates, step, List.of(reset, update, candidate)));
        if (toStates != null) {
            stores.addAll(stores(toStates, gates, step, ofRecalled));
        }
        if (step == 0) {
            emit.map(cell, emit.arithmetic(), stores);
            return Expr.ZERO;
        }
        Domain one = ofState.geometry().output();
        Slice toState = Regions.zeroPadded(emit, one, GATES * op.units());
        View kept = View.dense(emit.temporary(emit.arithmetic(), cell.points()), cell);
        stores.addAll(stores(toState, one, 0, ofRecalled));
        stores.add(new MapStep.Store(kept, dh.times(now.update())));
        emit.map(cell, emit.arithmetic(), stores);
        return Expr.load(kept).plus(ofState.dataGradient(toState).expr());
    }

    private List<MapStep.Store> stores(Slice target, Domain domain, int step, List<Expr> values) {
        return IntStream.range(0, GATES)
                .mapToObj(gate -> new MapStep.Store(at(target, domain, step, gate), values.get(gate)))
                .toList();
    }

    /** One gate's units at one step of a dense tensor. */
    private View at(Slice slice, Domain domain, int step, int gate) {
        long offset = (long) step * domain.c() + (long) gate * op.units();
        return View.strided(slice.part(offset, slice.elements() - offset), (long) domain.w() * domain.c(), 0, 0, 1);
    }

    private Expr bias(String role, int gate) {
        return Expr.load(View.perChannel(context.parameter(role).part((long) gate * op.units(), op.units())));
    }
}
