package io.ringfire.internal.planner.layout;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.CrossEntropyOp;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.Term;
import io.ringfire.internal.graph.TestTimeAugmentation;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The loss that training minimises, and the figures that are reported with it. A run's identity holds its JSON. */
public sealed interface Objective extends Serializable
        permits Objective.Classes, Objective.Positions, Objective.Multilabel, Objective.Numbers, ReplacedLoss {
    /**
     * One number for each row. The mean loss is the sum of {@code loss} over the sum of {@code weight}. The means of the two
     * figures are their sums over that of {@code count}. All are summed over the whole batch, so no mean depends on the workers.
     */
    record Terms(Term loss, Term weight, Term first, Term second, Term count) {
        static Terms ofRows(Term loss, Term first, Term second) {
            return new Terms(loss, Term.of(1), first, second, Term.of(1));
        }
    }

    /** Each is [classes, positions], and 0 where nothing counts. All but the probabilities are 0 or 1. */
    record Guess(Term truth, Term chosen, Term probabilities, Term counted) {}

    /** The type of a stored label. */
    DataType labelType();

    /** That of a row's label. One of three axes is a mask, which is augmented with its image. */
    Shape labelShape(Graph graph);

    /** Throws unless the network's output suits it. */
    void requireFit(Graph graph);

    /** What is wrong with a number in a stored label, as a format for that number; or empty. */
    Optional<String> fault(double label, Graph graph);

    /** {@code others} gives the values that {@link #reads} names. */
    Terms terms(Term output, Term label, Function<String, Term> others);

    /** The figures by name, from their means. */
    Map<String, Double> metrics(double first, double second);

    /** The layers, outputs and inputs that it reads besides the first output. */
    default List<String> reads() {
        return List.of();
    }

    /** Whether {@link Terms#weight} may be other than 1. */
    default boolean weighsRows() {
        return false;
    }

    /** Those that it can give. */
    default List<HeldOutMetric> heldOutMetrics() {
        return List.of(HeldOutMetric.AUC, HeldOutMetric.F1);
    }

    /** Those that it gives unasked. */
    default List<HeldOutMetric> usualMetrics() {
        return List.of();
    }

    /** For the {@link #heldOutMetrics}. */
    Guess guess(Term output, Term label);

    default int classes(Graph graph) {
        Shape output = graph.shape(graph.trainedOutput());
        return output.size(CrossEntropyOp.classAxis(output));
    }

    private static Shape requireVector(Graph graph) {
        Shape output = graph.shape(graph.trainedOutput());
        require(
                output.rank() == 1,
                "the network must end in a vector with a value for each class, but '%s' yields %s",
                graph.trainedOutput(),
                output);
        return output;
    }

    /**
     * Cross-entropy against a class index. Its figures are 1 where the label is the best guess, and where it is among the best {@code topK}.
     *
     * @param topK 0 for no such figure
     */
    record Classes(double labelSmoothing, int topK) implements Objective {
        public static final String ACCURACY = "accuracy";

        public Classes {
            require(
                    labelSmoothing >= 0 && labelSmoothing <= 1,
                    "label smoothing must be from 0 to 1, not %s",
                    labelSmoothing);
            require(topK >= 0, "the k of top-k accuracy must be 0, for none, or more, not %d", topK);
        }

        @Override
        public DataType labelType() {
            return DataType.I32;
        }

        @Override
        public Shape labelShape(Graph graph) {
            return Shape.of(1);
        }

        @Override
        public void requireFit(Graph graph) {
            int classes = requireVector(graph).elements();
            require(topK <= classes, "top-%d accuracy needs that many classes, but there are %d", topK, classes);
        }

        @Override
        public Optional<String> fault(double label, Graph graph) {
            return label >= 0 && label < classes(graph)
                    ? Optional.empty()
                    : Optional.of("the label %.0f, but the network has the classes 0 to " + (classes(graph) - 1));
        }

        @Override
        public Terms terms(Term output, Term label, Function<String, Term> others) {
            Term ahead = ClassRanks.ahead(output.detached(), CrossEntropyOp.oneHot(output, label));
            return Terms.ofRows(
                    Term.of(new CrossEntropyOp(labelSmoothing, List.of()), output, label),
                    ahead.less(Term.of(1)),
                    topK == 0 ? Term.of(0) : ahead.less(Term.of(topK)));
        }

        @Override
        public Guess guess(Term output, Term label) {
            return ClassRanks.guess(output, CrossEntropyOp.oneHot(output, label), Term.of(1));
        }

        @Override
        public Map<String, Double> metrics(double first, double second) {
            return topK == 0 ? Map.of(ACCURACY, first) : Map.of(ACCURACY, first, "top" + topK + "_" + ACCURACY, second);
        }
    }

    /** Cross-entropy at each pixel of [classes, height, width], or each token of [length, classes], except where the label is the ignored one. */
    record Positions(double labelSmoothing, int ignored) implements Objective {
        @Override
        public DataType labelType() {
            return DataType.U8;
        }

        @Override
        public Shape labelShape(Graph graph) {
            Shape output = graph.shape(graph.trainedOutput());
            return output.rank() == 3 ? output.with(0, 1) : Shape.of(output.size(0));
        }

        @Override
        public void requireFit(Graph graph) {
            Shape output = graph.shape(graph.trainedOutput());
            require(
                    output.rank() == 2
                            || (output.rank() == 3
                                    && graph.imageShapes().stream()
                                            .allMatch(image -> image.with(0, 1).equals(output.with(0, 1)))),
                    "the network must end in [classes, height, width] at its input's size, but '%s' yields %s",
                    graph.trainedOutput(),
                    output);
            require(
                    graph.views().equals(TestTimeAugmentation.NONE),
                    "test-time augmentation would move the pixels that are predicted; use a network without it");
        }

        @Override
        public Optional<String> fault(double label, Graph graph) {
            return label == ignored ? Optional.empty() : new Classes(0, 0).fault(label, graph);
        }

        @Override
        public boolean weighsRows() {
            return true;
        }

        Term counted(Term output, Term label) {
            Shape positions = output.shape().with(CrossEntropyOp.classAxis(output.shape()), 1);
            return Term.of(1).minus(label.reshape(positions.toArray()).equalTo(Term.of(ignored)));
        }

        @Override
        public Terms terms(Term output, Term label, Function<String, Term> others) {
            Term counted = counted(output, label);
            Term right = ClassRanks.ahead(output.detached(), CrossEntropyOp.oneHot(output, label))
                    .less(Term.of(1));
            Term share = counted.mean();
            return new Terms(
                    Term.of(new CrossEntropyOp(labelSmoothing, List.of()), output, label)
                            .where(counted)
                            .mean(),
                    share,
                    right.where(counted).mean(),
                    Term.of(0),
                    share);
        }

        @Override
        public Guess guess(Term output, Term label) {
            return ClassRanks.guess(output, CrossEntropyOp.oneHot(output, label), counted(output, label));
        }

        @Override
        public Map<String, Double> metrics(double first, double second) {
            return Map.of(Classes.ACCURACY, first);
        }

        @Override
        public List<HeldOutMetric> heldOutMetrics() {
            return List.of(HeldOutMetric.F1, HeldOutMetric.MEAN_IOU);
        }

        @Override
        public List<HeldOutMetric> usualMetrics() {
            return List.of(HeldOutMetric.MEAN_IOU);
        }
    }

    /** Binary cross-entropy against a number from 0 to 1 for each class. Its figure is the share of the classes that it gets right. */
    record Multilabel(double labelSmoothing) implements Objective {
        @Override
        public DataType labelType() {
            return DataType.F32;
        }

        @Override
        public Shape labelShape(Graph graph) {
            return graph.shape(graph.trainedOutput());
        }

        @Override
        public void requireFit(Graph graph) {
            requireVector(graph);
        }

        @Override
        public Optional<String> fault(double label, Graph graph) {
            return label >= 0 && label <= 1
                    ? Optional.empty()
                    : Optional.of("%s in its label, whose numbers must be from 0 to 1");
        }

        @Override
        public Terms terms(Term output, Term label, Function<String, Term> others) {
            Term target = label.times(1 - labelSmoothing).plus(labelSmoothing / 2);
            Guess guess = guess(output, label);
            return Terms.ofRows(
                    output.apply(Fn.SOFTPLUS).minus(output.times(target)).mean(),
                    guess.truth().equalTo(guess.chosen()).mean(),
                    Term.of(0));
        }

        @Override
        public Guess guess(Term output, Term label) {
            Term logits = output.detached().reshape(-1, 1);
            return new Guess(
                    Term.of(0.5).less(label.reshape(-1, 1)),
                    Term.of(0).less(logits),
                    logits.apply(Fn.SIGMOID),
                    Term.of(1).broadcast(logits.shape()));
        }

        @Override
        public Map<String, Double> metrics(double first, double second) {
            return Map.of(Classes.ACCURACY, first);
        }

        @Override
        public List<HeldOutMetric> usualMetrics() {
            return heldOutMetrics();
        }
    }

    /**
     * PyTorch's {@code MSELoss} or {@code HuberLoss} against standardised labels. Its figures are the squared and the absolute error, in the labels' own units.
     *
     * @param huberDelta the error, in standardised units, beyond which the loss is linear; 0 for the squared loss
     */
    record Numbers(double huberDelta, Scaling labels) implements Objective {
        public Numbers {
            require(
                    huberDelta >= 0 && Double.isFinite(huberDelta),
                    "the Huber loss's delta must be above 0, not %s",
                    huberDelta);
        }

        @Override
        public DataType labelType() {
            return DataType.F32;
        }

        @Override
        public Shape labelShape(Graph graph) {
            return Shape.of(labels.mean().size());
        }

        @Override
        public void requireFit(Graph graph) {
            Shape output = graph.shape(graph.trainedOutput());
            require(
                    output.equals(labelShape(graph)),
                    "the network must end in a vector of %d, like the label, but '%s' yields %s; leave that layer's size out to take it from the data",
                    labels.mean().size(),
                    graph.trainedOutput(),
                    output);
        }

        @Override
        public Optional<String> fault(double label, Graph graph) {
            return Double.isFinite(label) ? Optional.empty() : Optional.of("%s in its label");
        }

        Term standardised(Term label) {
            return label.minus(Term.of(labels.mean()))
                    .times(Term.of(labels.deviation().stream()
                            .map(deviation -> 1 / deviation)
                            .toList()));
        }

        @Override
        public Terms terms(Term output, Term label, Function<String, Term> others) {
            Term error = output.minus(standardised(label));
            Term size = error.abs();
            Term loss = huberDelta == 0
                    ? error.times(error)
                    : size.less(Term.of(huberDelta))
                            .select(
                                    error.times(error).times(0.5),
                                    size.plus(-huberDelta / 2).times(huberDelta));
            Term inUnits = size.detached()
                    .times(Term.of(labels.deviation().stream()
                            .map(deviation -> deviation / unit())
                            .toList()));
            return Terms.ofRows(loss.mean(), inUnits.times(inUnits).mean(), inUnits.mean());
        }

        /** A plan sums errors in this unit, so that their squares fit fp32 whatever the labels' size. */
        private double unit() {
            return Collections.max(labels.deviation());
        }

        @Override
        public Map<String, Double> metrics(double first, double second) {
            return Map.of("rmse", unit() * Math.sqrt(first), "mae", unit() * second);
        }

        @Override
        public List<HeldOutMetric> heldOutMetrics() {
            return List.of();
        }

        @Override
        public Guess guess(Term output, Term label) {
            throw new IllegalStateException("numbers have no classes to guess");
        }
    }
}
