package io.ringfire.internal.planner.layout;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.LossGraph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Term;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A task's labels and figures, with another loss. */
public sealed interface ReplacedLoss extends Objective {
    Objective task();

    @Override
    default DataType labelType() {
        return task().labelType();
    }

    @Override
    default Shape labelShape(Graph graph) {
        return task().labelShape(graph);
    }

    @Override
    default void requireFit(Graph graph) {
        task().requireFit(graph);
        terms(
                Term.placeholder(graph.shape(graph.trainedOutput())),
                Term.placeholder(labelShape(graph)),
                name -> Term.placeholder(graph.shape(graph.resolve(name))));
    }

    @Override
    default Optional<String> fault(double label, Graph graph) {
        return task().fault(label, graph);
    }

    @Override
    default boolean weighsRows() {
        return true;
    }

    @Override
    default Guess guess(Term output, Term label) {
        return task().guess(output, label);
    }

    @Override
    default Map<String, Double> metrics(double first, double second) {
        return task().metrics(first, second);
    }

    @Override
    default List<HeldOutMetric> heldOutMetrics() {
        return task().heldOutMetrics();
    }

    @Override
    default List<HeldOutMetric> usualMetrics() {
        return task().usualMetrics();
    }

    /** A user's loss. */
    record Custom(Objective task, LossGraph loss) implements ReplacedLoss {
        @Override
        public List<String> reads() {
            return loss.reads();
        }

        @Override
        public Terms terms(Term output, Term label, Function<String, Term> others) {
            Terms usual = task.terms(output, label, others);
            Term counted =
                    task instanceof Objective.Positions positions ? positions.counted(output, label) : Term.of(1);
            LossGraph.Sums own = loss.apply(
                    output,
                    task instanceof Objective.Numbers numbers ? numbers.standardised(label) : label,
                    counted,
                    others);
            return new Terms(own.loss(), own.weight(), usual.first(), usual.second(), usual.count());
        }
    }

    /** The gradient is that of the mean of an ensemble's members' losses. The loss that is reported is that of their mean. */
    record Ensemble(Objective task) implements ReplacedLoss {
        @Override
        public List<String> reads() {
            return Stream.concat(Stream.of(Graph.MEMBERS), task.reads().stream())
                    .toList();
        }

        @Override
        public Terms terms(Term output, Term label, Function<String, Term> others) {
            Terms whole = task.terms(output.detached(), label, others);
            Term members = others.apply(Graph.MEMBERS);
            int count = members.shape().size(0);
            Term mean = IntStream.range(0, count)
                    .mapToObj(i -> task.terms(members.slice(0, i, i + 1).reshape(-1), label, others)
                            .loss())
                    .reduce(Term::plus)
                    .orElseThrow()
                    .times(1.0 / count);
            return new Terms(
                    whole.loss().detached().plus(mean.minus(mean.detached())),
                    whole.weight(),
                    whole.first(),
                    whole.second(),
                    whole.count());
        }
    }
}
