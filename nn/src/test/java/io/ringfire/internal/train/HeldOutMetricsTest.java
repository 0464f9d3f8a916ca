package io.ringfire.internal.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TorchFixture;
import io.ringfire.internal.train.run.Stopping;
import io.ringfire.internal.weights.TrainedNetwork;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Tensor;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** AUC, F1 and mean IoU against their definitions, computed from the scores. */
class HeldOutMetricsTest {
    private static Map<String, Double> metrics(Experiment experiment, String best, int ranks) {
        experiment.heldOut = Map.of(Stopping.VALIDATION, experiment.rows);
        experiment.stopping = new Stopping(best, 0, true);
        experiment.learningRate = 1e-12;
        experiment.epochs = 1;
        int steps = (int) experiment.spec().stepsPerEpoch(experiment.rows.rows());
        return experiment
                .run(() -> new ReferenceBackend(4), Precision.FP64, ranks, steps)
                .end()
                .progress()
                .epochs()
                .get(0)
                .heldOut()
                .get(Stopping.VALIDATION)
                .metrics();
    }

    private static double[][] logits(Experiment experiment, String input) {
        int rows = (int) experiment.rows.rows();
        try (Scorer scorer = new Scorer(
                new TrainedNetwork(experiment.graph, experiment.start.weights(), experiment.scaling),
                Map.of(input, DataType.U8),
                rows,
                new ReferenceBackend(),
                Precision.FP64)) {
            return scorer.score(Map.of(input, DataType.U8.encode(((ArrayRows) experiment.rows).values(input))), rows);
        }
    }

    private static double share(int count, IntPredicate truth, IntPredicate guess, boolean union) {
        double both =
                (double) IntStream.range(0, count).filter(truth.and(guess)).count();
        double either =
                (double) IntStream.range(0, count).filter(truth.or(guess)).count();
        return union ? both / either : 2 * both / (either + both);
    }

    private static double area(int count, IntPredicate truth, IntToDoubleFunction score) {
        return IntStream.range(0, count)
                .filter(truth)
                .boxed()
                .flatMapToDouble(i -> IntStream.range(0, count)
                        .filter(truth.negate())
                        .mapToDouble(j -> score.applyAsDouble(i) > score.applyAsDouble(j) ? 1 : 0))
                .average()
                .orElseThrow();
    }

    private static int best(IntToDoubleFunction logit) {
        return IntStream.range(0, 3)
                .boxed()
                .max(Comparator.comparingDouble(logit::applyAsDouble))
                .orElseThrow();
    }

    private static double overClasses(IntToDoubleFunction figure) {
        return IntStream.range(0, 3).mapToDouble(figure).average().orElseThrow();
    }

    private static Experiment table() {
        return new Experiment(
                Experiment.graph(
                        Network.of(Tensor.input("x")
                                .apply("head", Layers.linear(3))
                                .times(4)),
                        3,
                        5),
                200,
                37);
    }

    @Test
    void aClassifierHasF1AndAucOnlyIfTheyChooseTheBestEpoch() {
        double[][] logits = logits(table(), "x");
        int[] labels = ((ArrayRows) table().rows).labels();
        assertThat(metrics(table(), "loss", 1)).containsOnlyKeys("accuracy");
        assertThat(metrics(table(), "f1", 3).get("f1"))
                .isCloseTo(
                        overClasses(c -> share(200, i -> labels[i] == c, i -> best(k -> logits[i][k]) == c, false)),
                        within(1e-12));
        assertThat(metrics(table(), "auc", 3).get("auc"))
                .isCloseTo(
                        overClasses(c -> area(
                                200,
                                i -> labels[i] == c,
                                i -> Math.exp(logits[i][c])
                                        / Arrays.stream(logits[i])
                                                .map(Math::exp)
                                                .sum())),
                        within(1e-3));
    }

    @Test
    void aMultilabelClassifierJudgesEachClassAlone() {
        Experiment experiment = table();
        double[] labels = new Random(3).ints(600, 0, 2).asDoubleStream().toArray();
        ((ArrayRows) experiment.rows).targets = labels;
        experiment.objective = new Objective.Multilabel(0);
        double[][] logits = logits(experiment, "x");
        Map<String, Double> got = metrics(experiment, "auc", 2);
        assertThat(got.get("f1"))
                .isCloseTo(
                        overClasses(c -> share(200, i -> labels[3 * i + c] == 1, i -> logits[i][c] > 0, false)),
                        within(1e-12));
        assertThat(got.get("auc"))
                .isCloseTo(overClasses(c -> area(200, i -> labels[3 * i + c] == 1, i -> logits[i][c])), within(1e-3));
    }

    @Test
    void meanIouLeavesIgnoredPixelsOut() {
        Experiment experiment = TorchFixture.general("pixels").experiment();
        experiment.batchSize = 7;
        double[] labels = ((ArrayRows) experiment.rows).targets;
        double[][] logits = logits(experiment, "image");
        assertThat(metrics(experiment, "mean_iou", 3).get("mean_iou"))
                .isCloseTo(
                        overClasses(c -> share(
                                labels.length,
                                i -> labels[i] == c,
                                i -> labels[i] != 255 && best(k -> logits[i / 36][36 * k + i % 36]) == c,
                                true)),
                        within(1e-12));
    }
}
