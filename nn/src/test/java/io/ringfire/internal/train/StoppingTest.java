package io.ringfire.internal.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.train.run.Stopping;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Optimizer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StoppingTest {
    private static final int STEPS_AN_EPOCH = 2;
    private static final int PATIENCE = 3;

    /** So few rows that the validation loss soon rises again. */
    private static Experiment overfitting() {
        Experiment experiment = new Experiment(TestNetworks.tiny(), 16, 8);
        experiment.optimizer = Optimizer.adam().withAmsgrad(true);
        experiment.epochs = 40;
        experiment.heldOut = Map.of(
                Stopping.VALIDATION, ArrayRows.random(experiment.graph, DataType.U8, 9, 2), "test", experiment.rows);
        experiment.stopping = new Stopping(Stopping.LOSS, PATIENCE, true);
        return experiment;
    }

    private static Snapshot toTheEnd(Experiment experiment, int ranks) {
        return experiment.exact(ranks, Integer.MAX_VALUE).end();
    }

    @Test
    void allRanksStopWhenPatienceRunsOutAndYieldTheBestEpochsWeights() {
        Experiment experiment = overfitting();
        Snapshot end = toTheEnd(experiment, 2);
        List<Double> losses = end.progress().epochs().stream()
                .map(epoch -> epoch.heldOut().get(Stopping.VALIDATION).loss())
                .toList();
        int best = losses.indexOf(Collections.min(losses)) + 1;
        assertThat(best).isBetween(2, 30);
        assertThat(losses).hasSize(best + PATIENCE);

        experiment.stopping = Stopping.NEVER;
        assertThat(end.best())
                .isEqualTo(experiment.exact(2, best * STEPS_AN_EPOCH).weights())
                .isNotEqualTo(end.weights());
        experiment.stopping = new Stopping(Stopping.LOSS, PATIENCE, false);
        assertThat(toTheEnd(experiment, 2))
                .extracting(Snapshot::weights, Snapshot::best)
                .containsExactly(end.weights(), Weights.NONE);
    }

    @Test
    void aResumedRunKeepsAdamsStateTheBestEpochAndItsPatience() {
        Snapshot whole = toTheEnd(overfitting(), 1);
        int steps = (int) whole.progress().step();
        for (int done : new int[] {1, steps - STEPS_AN_EPOCH - 1, steps}) {
            Experiment experiment = overfitting();
            experiment.start = experiment.exact(1, done).end();
            Snapshot resumed = toTheEnd(experiment, 1);
            assertThat(resumed.progress().step()).isEqualTo(steps);
            assertThat(List.of(resumed.weights(), resumed.optimizer(), resumed.best()))
                    .isEqualTo(List.of(whole.weights(), whole.optimizer(), whole.best()));
        }
    }

    @Test
    void anAccuracyShouldRiseAnErrorShouldFallAndTheFirstOfEqualsIsBest() {
        double[] figures = {0.5, 0.75, 0.25, 0.75, 0.25};
        List<EpochResult> epochs = IntStream.range(0, figures.length)
                .mapToObj(i -> {
                    var score = new EpochResult.Score(1, 1, Map.of("top3_accuracy", figures[i], "rmse", figures[i]));
                    return new EpochResult(i + 1, i + 1, 1, score, 0, Map.of(Stopping.VALIDATION, score));
                })
                .toList();
        assertThat(new Stopping("top3_accuracy", 0, true).best(epochs)).contains(epochs.get(1));
        assertThat(new Stopping("rmse", 0, true).best(epochs)).contains(epochs.get(2));
        assertThat(new Stopping("top3_accuracy", 3, true).isOver(epochs)).isTrue();
        assertThat(new Stopping("rmse", 3, true).isOver(epochs)).isFalse();
    }

    @Test
    void testDataOrAnUnknownMetricIsRefused() {
        Experiment experiment = overfitting();
        experiment.heldOut = Map.of("test", experiment.rows);
        assertThatThrownBy(() -> toTheEnd(experiment, 1)).hasMessageContaining("test data is never used");
        experiment.stopping = new Stopping("rmse", 1, false);
        assertThatThrownBy(experiment::spec).hasMessageContaining("this run's metrics are [accuracy, auc, f1, loss]");
    }

    @Test
    void ofEpochsWithEqualAucTheOneWithTheLowestLossIsTheBest() {
        double[][] figures = {{0.9, 0.1}, {1, 0.6}, {1, 0.2}, {1, 0.3}};
        List<EpochResult> epochs = IntStream.range(0, figures.length)
                .mapToObj(i -> {
                    EpochResult.Score score = new EpochResult.Score(10, figures[i][1], Map.of("auc", figures[i][0]));
                    return new EpochResult(i + 1, i + 1L, 0.1, score, 1, Map.of(Stopping.VALIDATION, score));
                })
                .toList();
        assertThat(new Stopping("auc", 0, true).best(epochs)).contains(epochs.get(2));
    }
}
