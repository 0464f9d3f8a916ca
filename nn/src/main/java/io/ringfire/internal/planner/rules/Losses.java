package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.IotaOp;
import io.ringfire.internal.graph.Node;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Term;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Layout;
import io.ringfire.internal.planner.emit.Movement;
import io.ringfire.internal.planner.emit.Probes;
import io.ringfire.internal.planner.emit.Value;
import io.ringfire.internal.planner.layout.HeldOutMetric;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.StepReport;
import io.ringfire.internal.planner.layout.StoredRows;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Plans an {@link Objective} on a pass's outputs. The gradient is that of the weighted sum of the rows' losses, divided by the
 * number of rows. The sum of the weights is known only after the all-reduce, so the update corrects for it.
 */
public final class Losses {
    private static final Node NODE = new Node(Probes.LOSS, new IotaOp(1), List.of(), Probes.LOSS, true);

    private Losses() {}

    /** Adds the {@link Totals} to that slice, and writes the sums of those metrics to {@link StepReport#counts}. */
    public static void plan(
            Pass pass,
            StoredRows rows,
            Objective objective,
            boolean augment,
            Slice totals,
            List<HeldOutMetric> metrics) {
        Emitter emit = pass.emit;
        Graph graph = pass.state.graph();
        emit.label(Probes.LOSS);
        Shape labelShape = objective.labelShape(graph);
        Term label = Term.placeholder(labelShape);
        Term rowWeight = rows.weighted() ? Term.placeholder(Shape.of(1)) : Term.of(1);
        Map<Term, Value> given = new HashMap<>();
        Slice labels = rows.labels(graph, objective);
        given.put(
                label,
                labelShape.rank() == 3
                        ? gatherMask(pass, rows, labels, labelShape, augment)
                        : pass.gatherExactly(labels, labelShape));
        if (rows.weighted()) {
            given.put(rowWeight, pass.gatherExactly(rows.weights(), Shape.of(1)));
        }

        Term output = pass.term(graph.trainedOutput()).widened();
        Objective.Terms terms = objective.terms(
                output, label, name -> pass.term(graph.resolve(name)).widened());
        UnaryOperator<Term> weighted = term -> term.reshape(-1).times(rowWeight).forEachRow();
        List<Term> figures = Stream.of(terms.loss(), terms.first(), terms.second(), terms.weight(), terms.count())
                .map(weighted)
                .toList();
        List<Term> counts = metrics.stream()
                .map(metric -> weighted.apply(metric.counts(objective.guess(output, label))))
                .toList();
        pass.extend(NODE, Stream.concat(counts.stream(), figures.stream()).toList(), given);
        Term loss = figures.get(StepReport.LOSS);
        pass.probe(Probes.Place.FORWARD, Probes.LOSS, loss, pass.value(loss));

        Slice sums = pass.builder.share(totals, totals.type());
        emit.sumPerChannel(
                new Domain(pass.slots(), 1, 1, 1),
                emit.arithmetic(),
                IntStream.range(0, figures.size())
                        .mapToObj(i -> new ReduceStep.Sum(sums.part(i, 1), inRealRows(pass, figures.get(i))))
                        .toList());
        pass.builder.addShares();
        for (int i = 0; i < counts.size(); i++) {
            Slice target = StepReport.counts(metrics.get(i), objective.classes(graph));
            emit.sumPerChannel(
                    pass.rowMajor(counts.get(i)).domain(),
                    emit.arithmetic(),
                    List.of(new ReduceStep.Sum(target, inRealRows(pass, counts.get(i)))));
        }
        if (pass.wantsGradient(loss)) {
            pass.addGradient(
                    loss,
                    Value.of(
                            pass.rowMajor(loss),
                            Expr.ONE
                                    .over(pass.builder.stepInputs.load(StepInputs.Scalar.ROWS))
                                    .where(pass.isReal())));
        }
    }

    private static Expr inRealRows(Pass pass, Term vector) {
        return Movement.as(pass.emit, pass.value(vector), pass.rowMajor(vector))
                .expr()
                .where(pass.isReal());
    }

    /** A mask is cropped, shifted and mirrored together with its image. */
    private static Value gatherMask(Pass pass, StoredRows rows, Slice labels, Shape shape, boolean augment) {
        Layout layout = Layout.rowMajor(pass.slots(), shape).withInnermost(1);
        Slice mask = pass.emit.temporary(pass.emit.arithmetic(), layout.points());
        pass.emit.add(new GatherStep(
                pass.emit.label(), layout.domain(), 1, rows.images(), labels, pass.picks(), augment, null, mask));
        return Value.in(mask, layout).withWide(true);
    }
}
