package io.ringfire.internal.train;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static io.ringfire.internal.testing.Agreement.change;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.testing.Agreement;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.weights.Weights;
import java.util.Map;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A batch that is split into micro-batches and over ranks, with dropout and row weights, against the whole one. */
class SplitBatchTest {
    private static final double TOLERANCE = 1e-8;

    @ParameterizedTest(name = "{0}: {1} rows, batch {2}, groups of {3}, {4} ranks of {5} micro-batches")
    @CsvSource({
        "smooth, 29, 12, 4, 1, 3",
        "smooth, 25, 12, 3, 2, 2",
        "smooth, 23, 11, 3, 2, 2",
        "sequences, 19, 8, 2, 2, 2",
        "sequences, 19, 7, 0, 3, 1",
        "groups, 16, 7, 0, 1, 7",
        "groups, 16, 7, 0, 3, 2"
    })
    void itAgrees(String network, int count, int batch, int groupSize, int ranks, int microBatches) {
        Experiment experiment = new Experiment(TestNetworks.named(network), count, batch);
        ((ArrayRows) experiment.rows).weights =
                new Random(1).doubles(count, 0, 3).toArray();
        experiment.heldOut = Map.of("test", experiment.rows);
        experiment.normGroupSize = groupSize;
        experiment.maxGradientNorm = 0.5;
        Experiment.Outcome want = experiment.exact(1, 5);
        experiment.microBatches = microBatches;
        Experiment.Outcome got = experiment.exact(ranks, 5);

        Weights start = experiment.start.weights();
        assertAgrees("loss", got.losses(), want.losses(), TOLERANCE);
        assertEachAgrees("gradient", got.gradients(), want.gradients(), TOLERANCE);
        assertEachAgrees("change of", change(start, got.weights()), change(start, want.weights()), TOLERANCE);
        Agreement.assertStatisticsAgree(got.weights(), want.weights(), TOLERANCE);
        assertAgrees("figures", figures(got), figures(want), TOLERANCE);
    }

    private static double[] figures(Experiment.Outcome outcome) {
        EpochResult epoch = outcome.end().progress().epochs().get(0);
        return Stream.of(epoch.train(), epoch.heldOut().get("test"))
                .flatMapToDouble(score -> DoubleStream.of(score.loss(), score.accuracy()))
                .toArray();
    }

    @Test
    void microBatchesShareTheirMemory() {
        Experiment experiment = new Experiment(TestNetworks.groups(), 32, 32);
        long whole = experiment.exact(1, 1).memory().get(0);
        experiment.microBatches = 8;
        assertThat(experiment.exact(1, 1).memory().get(0)).isLessThan(whole / 5);
    }

    @Test
    void aSplitThatCutsABatchNormsGroupIsRefusedWithASizeThatWorks() {
        Experiment experiment = new Experiment(TestNetworks.smooth(), 20, 20);
        experiment.microBatches = 2;
        for (int groupSize : new int[] {0, 4}) {
            experiment.normGroupSize = groupSize;
            assertThatThrownBy(() -> experiment.spec().placement(0, 2))
                    .isInstanceOf(BadInputException.class)
                    .hasMessageContainingAll("batch norm 'norm'", "set normGroupSize to 5,");
        }
        experiment.normGroupSize = 5;
        assertThat(experiment.spec().placement(1, 2).microSlots()).isEqualTo(5);
    }

    @Test
    void aFrozenBatchNormHasNoGroupsToCut() {
        Experiment experiment = new Experiment(TestNetworks.tiny().freeze("1"), 6, 6);
        Weights want = experiment.exact(1, 2).weights();
        experiment.microBatches = 3;
        assertEachAgrees("weight", experiment.exact(1, 2).weights(), want, 1e-12);
    }

    @Test
    void aNanInALaterMicroBatchIsTracedToItsRow() {
        Experiment experiment = new Experiment(TestNetworks.groups(), 6, 6);
        ArrayRows rows = ArrayRows.random(experiment.graph, DataType.F32, 6, 1);
        rows.values("image")[5 * 270 + 17] = Double.NaN;
        experiment.rows = rows;
        experiment.microBatches = 3;
        assertThatThrownBy(() -> experiment.exact(1, 1)).hasMessageContainingAll("input 'image'", "id 1005,");
    }
}
