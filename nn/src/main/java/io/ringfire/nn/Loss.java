package io.ringfire.nn;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.graph.ClassSharesOp;
import io.ringfire.internal.graph.CrossEntropyOp;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.InputOp;
import io.ringfire.internal.graph.LossGraph;
import io.ringfire.internal.graph.Node;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What training minimises, written in {@link Tensor} operations on the network's output and a row's label. It is immutable, and
 * round-trips through JSON. Its mean over a batch is the same on any number of workers.
 *
 * <pre>{@code
 * Loss focal = Loss.of((logits, label) -> {
 *     Tensor entropy = logits.crossEntropy(label);
 *     return entropy.times(entropy.times(-1).exp().minus(1).pow(2));
 * });
 * }</pre>
 */
public final class Loss implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final Tensor OUTPUT = Tensor.input(LossGraph.OUTPUT);
    private static final Tensor LABEL = Tensor.input(LossGraph.LABEL);
    private static final Tensor COUNTED = Tensor.input(LossGraph.COUNTED);

    /** A formula for one row. It only runs while the loss is described, so executors never need its class. */
    @FunctionalInterface
    public interface Formula {
        /** The label is a class index, a mask of [1, height, width], a vector of 0 and 1, or a regressor's standardised numbers. */
        Tensor apply(Tensor output, Tensor label);
    }

    private final LossGraph graph;

    private Loss(LossGraph graph) {
        this.graph = graph;
    }

    private static Loss of(Tensor values, Tensor weights) {
        Map<String, Tensor> outputs = new LinkedHashMap<>();
        outputs.put(LossGraph.VALUES, values);
        outputs.put(LossGraph.WEIGHTS, weights);
        return new Loss(new LossGraph(new GraphBuilder(outputs, List.of()).build()));
    }

    /** The mean of a formula's elements, over all rows. Pixels with the ignored label are left out. */
    public static Loss of(Formula formula) {
        return weighted(formula, (output, label) -> Tensor.constant(1));
    }

    /** The sum of the elements times their weights, over the sum of the weights. */
    public static Loss weighted(Formula formula, Formula weights) {
        Tensor counts = weights.apply(OUTPUT, LABEL).detach().times(COUNTED);
        return of(formula.apply(OUTPUT, LABEL).times(counts).where(counts, Tensor.constant(0)), counts);
    }

    /** For a formula: one of the network's other outputs, a layer's values, or a standardised input. Call it once for each name. */
    public static Tensor networkValue(String name) {
        return Tensor.input(name);
    }

    /** PyTorch's {@code CrossEntropyLoss} with a weight for each class, or with none. The labels may be probabilities. */
    public static Loss crossEntropy(double... classWeights) {
        List<Double> weights = Arrays.stream(classWeights).boxed().toList();
        Tensor values = Tensor.of(new CrossEntropyOp(0, weights), OUTPUT, LABEL).where(COUNTED, Tensor.constant(0));
        return of(
                values,
                weights.isEmpty()
                        ? COUNTED
                        : Tensor.of(new ClassSharesOp(weights), OUTPUT, LABEL).times(COUNTED));
    }

    /** PyTorch's {@code BCEWithLogitsLoss}. A positive label's term is multiplied by its class's weight, if there are any. */
    public static Loss binaryCrossEntropy(double... positiveWeights) {
        Tensor weights = Tensor.constant(positiveWeights.length == 0 ? new double[] {1} : positiveWeights);
        return of((logits, label) -> logits.times(-1)
                .softplus()
                .times(label.times(weights))
                .minus(logits.softplus().times(label.minus(1))));
    }

    /** For masks: 1 less the soft Dice coefficient of each image and class, (2 overlap + 1) / (predicted + true + 1). */
    public static Loss dice() {
        Tensor predicted = OUTPUT.softmax(0).times(COUNTED);
        Tensor truth = OUTPUT.positions(0).equalTo(LABEL).times(COUNTED);
        Tensor overlap = predicted.times(truth).sum(1, 2).times(2).plus(1);
        return of(
                Tensor.constant(1)
                        .minus(overlap.dividedBy(predicted.plus(truth).sum(1, 2).plus(1))),
                Tensor.constant(1));
    }

    /** This loss plus a multiple of another. Rows count in the other as much as they do in this one. */
    public Loss plus(double factor, Loss other) {
        Map<String, Tensor> inputs = new HashMap<>();
        List<Tensor> own = sums(inputs);
        List<Tensor> others = other.sums(inputs);
        Tensor mean = others.get(0).dividedBy(others.get(1).maximum(Float.MIN_NORMAL));
        return of(own.get(0).plus(mean.times(own.get(1)).times(factor)), own.get(1));
    }

    /** A row's loss and weight, as tensors again. */
    private List<Tensor> sums(Map<String, Tensor> inputs) {
        Map<String, Tensor> tensors = new HashMap<>();
        for (Node node : graph.graph().nodes()) {
            tensors.put(
                    node.name(),
                    node.op() instanceof InputOp
                            ? inputs.computeIfAbsent(node.name(), Tensor::input)
                            : Tensor.of(
                                    node.op(),
                                    node.inputs().stream().map(tensors::get).toArray(Tensor[]::new)));
        }
        return Stream.of(LossGraph.VALUES, LossGraph.WEIGHTS)
                .map(name -> requireNonNull(tensors.get(graph.graph().outputs().get(name)))
                        .mean()
                        .reshape(1))
                .toList();
    }

    public static Loss fromJson(String json) {
        return new Loss(new LossGraph(GraphJson.read(Json.parse(json, "the loss"), "the loss")));
    }

    public String toJson() {
        return Json.write(graph);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Loss loss && graph.equals(loss.graph);
    }

    @Override
    public int hashCode() {
        return graph.hashCode();
    }

    @Override
    public String toString() {
        return toJson();
    }
}
