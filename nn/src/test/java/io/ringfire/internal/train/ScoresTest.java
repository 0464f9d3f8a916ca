package io.ringfire.internal.train;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.Agreement;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The figures of held-out rows, and what row weights do to them and to training. */
class ScoresTest {
    /** A network whose output is its input, since all that it learns is multiplied by 0. */
    private static Experiment passing(double[] values, int... labels) {
        Tensor x = Tensor.input("x", values.length / labels.length);
        Network network = Network.of(x.apply("drop", Layers.dropout(0.5))
                .add("sum", x.apply("idle", Layers.sequential(Layers.linear(1), Layers.scale(0)))));
        Experiment experiment = new Experiment(Internals.graph(network), 1, 2);
        experiment.scaling = Map.of("x", Scaling.uniform(values.length / labels.length, 0, 1));
        experiment.rows = new ArrayRows(Map.of("x", values), DataType.F32, labels);
        experiment.heldOut = Map.of("test", experiment.rows);
        experiment.epochs = 1;
        return experiment;
    }

    private static EpochResult.Score score(Experiment experiment) {
        return experiment
                .run(() -> new ReferenceBackend(8), Precision.FP64, 2, 9)
                .end()
                .progress()
                .epochs()
                .get(0)
                .heldOut()
                .get("test");
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "2, 3", "3, 7", "4, 15"})
    void topKCountsALabelAmongTheBestKAndTiesGoToTheFirstClass(int k, int weightOfHits) {
        double[] logits = {-1, -2, -1, -3, 5, 5, 5, 5, -3, -1, -2, -4, 2, 1, 3, 1};
        Experiment experiment = passing(logits, 0, 1, 0, 3);
        ((ArrayRows) experiment.rows).weights = new double[] {1, 2, 4, 8};
        experiment.objective = new Objective.Classes(0, k);
        assertThat(score(experiment).metrics())
                .isEqualTo(Map.of("accuracy", 1 / 15.0, "top" + k + "_accuracy", weightOfHits / 15.0));
    }

    @Test
    void aRegressorsErrorsAreInTheLabelsUnitsAndDropoutIsOff() {
        Experiment experiment = passing(new double[] {1, 2, 0, -1, 3, 0}, 0, 0, 0);
        ((ArrayRows) experiment.rows).targets = new double[] {12, 0, 13, -100, 16, 400};
        experiment.objective = new Objective.Numbers(0, new Scaling(List.of(10.0, 0.0), List.of(2.0, 100.0)));
        EpochResult.Score score = score(experiment);
        assertAgrees(
                "loss, MAE and RMSE",
                new double[] {
                    score.loss(), score.metrics().get("mae"), score.metrics().get("rmse")
                },
                new double[] {(4 + 2.25 + 16) / 6, 603 / 6.0, Math.sqrt(200_009 / 6.0)},
                1e-12);
    }

    @Test
    void aWeightOfTwoIsTheRowTwiceAndAWeightOfZeroIsNoRow() {
        Experiment experiment = new Experiment(Experiment.graph(Networks.mlp(3), 2, 2), 3, 3);
        experiment.rows = new ArrayRows(
                Map.of("features", new double[] {9, 200, 9, 200, 150, 30}), DataType.U8, new int[] {0, 0, 1});
        Weights want = experiment.exact(1, 3).weights();
        ArrayRows weighted = new ArrayRows(
                Map.of("features", new double[] {9, 200, 77, 77, 150, 30}), DataType.U8, new int[] {0, 1, 1});
        weighted.weights = new double[] {2, 0, 1};
        experiment.rows = weighted;
        assertEachAgrees("weight", experiment.exact(2, 3).weights(), want, 1e-12);
    }

    @Test
    void aBatchThatWeighsNothingHasNoGradient() {
        Experiment experiment = new Experiment(TestNetworks.tiny(), 4, 4);
        ((ArrayRows) experiment.rows).weights = new double[4];
        experiment.optimizer = Optimizer.adam();
        experiment.maxGradientNorm = 1;
        Experiment.Outcome outcome = experiment.exact(1, 2);
        assertThat(outcome.losses()).containsExactly(0, 0);
        assertThat(Agreement.change(experiment.start.weights(), outcome.weights())
                        .tensors()
                        .values())
                .allMatch(change -> Arrays.stream(change.values()).allMatch(value -> value == 0));
    }

    @ParameterizedTest
    @ValueSource(doubles = {-1, Double.NaN})
    void aBadWeightOrLabelNamesItsRow(double bad) {
        Experiment experiment = passing(new double[] {1, 2, 3}, 0, 0, 0);
        ArrayRows rows = (ArrayRows) experiment.rows;
        rows.weights = new double[] {1, 1, bad};
        assertThatThrownBy(() -> score(experiment)).hasMessageContainingAll("row 1002 ", "the weight " + bad);
        rows.weights = null;
        rows.targets = new double[] {1, bad / 0, 3};
        experiment.objective = new Objective.Numbers(0, Scaling.uniform(1, 0, 1));
        assertThatThrownBy(() -> score(experiment)).hasMessageContainingAll("row 1001 ", bad / 0 + " in its label");
    }
}
