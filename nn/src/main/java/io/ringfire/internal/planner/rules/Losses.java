package io.ringfire.internal.planner.rules;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.CrossEntropyStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Fn;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Probes;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.StepReport;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.planner.layout.Totals;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Plans an {@link Objective} on a pass's output. The gradient is that of the weighted sum of the rows' losses, divided
 * by the number of rows. The sum of the weights is known only after the all-reduce, so the update corrects for it.
 */
public final class Losses {
    /** Over one row: the loss and the objective's two terms, and over the output: the loss's gradient. */
    private record Terms(Domain domain, Expr loss, Expr first, Expr second, Expr gradient) {}

    private final Pass pass;
    private final Emitter emit;
    private final StoredRows rows;
    private final Domain output;
    private final int width;
    private final Slice values;

    private Losses(Pass pass, StoredRows rows) {
        this.pass = pass;
        this.rows = rows;
        emit = pass.emit;
        String node = pass.state.graph().trainedOutput();
        output = pass.value(node).domain();
        width = pass.state.graph().shape(node).elements();
        emit.label("loss");
        values = emit.temporary(emit.arithmetic(), output.points());
        emit.map(output, View.dense(values, output), pass.value(node).expr());
    }

    /** Adds the {@link Totals} to that slice, and returns the output's gradient, which means nothing unless training. */
    public static Value plan(Pass pass, StoredRows rows, Objective objective, Slice totals) {
        return new Losses(pass, rows).plan(objective, totals);
    }

    private Value plan(Objective objective, Slice totals) {
        Terms terms = objective instanceof Objective.Classes classes
                ? crossEntropy(classes)
                : regression((Objective.Numbers) objective);
        Expr weight = rows.weighted() ? ofRow(gather("row weights", rows.weights(), emit.arithmetic()), 1) : Expr.ONE;
        Slice sums = pass.builder.share(totals, totals.type());
        Expr share = Expr.of(1.0 / terms.domain().w());
        BiFunction<Integer, Expr, ReduceStep.Sum> sum = (figure, term) -> new ReduceStep.Sum(
                sums.part(figure, 1), term.times(weight).times(share).where(pass.isReal()));
        emit.sumPerChannel(
                terms.domain(),
                emit.arithmetic(),
                List.of(
                        sum.apply(StepReport.LOSS, terms.loss()),
                        sum.apply(StepReport.FIRST, terms.first()),
                        sum.apply(StepReport.SECOND, terms.second()),
                        sum.apply(StepReport.WEIGHT, Expr.ONE)));
        pass.builder.addShares();
        Expr gradient = terms.gradient().times(weight).over(pass.builder.stepInputs.load(StepInputs.Scalar.ROWS));
        return new Value(output, gradient.where(pass.isReal()));
    }

    private Terms crossEntropy(Objective.Classes objective) {
        Slice labels = gather("labels", rows.labels(objective), DataType.I32);
        Domain pairs = new Domain(output.n(), 1, 1, 2);
        Slice scores = emit.temporary(emit.arithmetic(), pairs.points());
        Slice gradient = pass.isTraining() ? emit.temporary(emit.arithmetic(), output.points()) : null;
        emit.add(new CrossEntropyStep(
                "loss", output.n(), width, output.c(), objective.labelSmoothing(), values, labels, scores, gradient));
        pass.probe(Probes.Place.FORWARD, Probes.LOSS, Value.in(scores, pairs));
        return new Terms(
                new Domain(output.n(), 1, 1, 1),
                ofRow(scores, 2),
                ofRow(scores.part(1, scores.elements() - 1), 2),
                objective.topK() == 0 ? Expr.ZERO : classesAhead(labels).less(Expr.of(objective.topK())),
                gradient == null ? Expr.ZERO : Expr.load(View.dense(gradient, output)));
    }

    /** For each row, how many classes rank before its label's. Of equal values the first ranks higher. */
    private Expr classesAhead(Slice labels) {
        Domain classes = new Domain(output.n(), 1, width, 1);
        Expr logit = alongRow(values);
        Expr label = ofRow(labels, 1);
        Expr position = Expr.index(Axis.W);
        Expr own = ofRow(emit.sumPerRow(classes, logit.where(position.apply(Fn.EQUAL, label))), 1);
        Expr ahead = own.less(logit).plus(position.less(label).where(logit.apply(Fn.EQUAL, own)));
        return ofRow(emit.sumPerRow(classes, ahead), 1);
    }

    private Terms regression(Objective.Numbers objective) {
        Slice labels = emit.temporary(emit.arithmetic(), output.points());
        Slice scaling = pass.state.labelScaling();
        emit.add(new GatherStep("labels", output, width, rows.labels(objective), pass.picks(), false, scaling, labels));
        double delta = objective.huberDelta();
        Expr error = alongRow(values).minus(alongRow(labels));
        Expr size = absolute(error);
        Expr loss = delta == 0
                ? error.times(error)
                : size.less(Expr.of(delta))
                        .select(
                                error.times(error).times(0.5),
                                size.minus(Expr.of(delta / 2)).times(delta));
        Expr inverseDeviation = Expr.load(View.strided(scaling.part(width, width), 0, 0, 1, 0));
        Expr inUnits = size.over(inverseDeviation.times(objective.unit()));
        Domain numbers = new Domain(output.n(), 1, width, 1);
        pass.probe(Probes.Place.FORWARD, Probes.LOSS, new Value(numbers, loss));
        Expr difference = Expr.load(View.dense(values, output)).minus(Expr.load(View.dense(labels, output)));
        Expr slope = delta == 0 ? difference.times(2) : difference.max(-delta).min(delta);
        return new Terms(numbers, loss, inUnits.times(inUnits), inUnits, slope.times(1.0 / width));
    }

    /** One stored number for each row of the batch. */
    private Slice gather(String label, Slice column, DataType type) {
        Slice picked = emit.temporary(type, output.n());
        emit.add(new GatherStep(label, new Domain(output.n(), 1, 1, 1), 1, column, pass.picks(), false, null, picked));
        return picked;
    }

    /** A tensor shaped like the output, with its channels along the width. */
    private Expr alongRow(Slice slice) {
        return Expr.load(View.strided(slice, output.c(), 0, 1, 0));
    }

    private static Expr ofRow(Slice slice, int stride) {
        return Expr.load(View.strided(slice, stride, 0, 0, 0));
    }

    private static Expr absolute(Expr value) {
        return value.apply(Fn.MAX, value.times(-1));
    }
}
