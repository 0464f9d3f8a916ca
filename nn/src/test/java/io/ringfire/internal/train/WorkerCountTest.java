package io.ringfire.internal.train;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static io.ringfire.internal.testing.Agreement.change;
import static io.ringfire.internal.testing.Agreement.statistics;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.testing.ThreadRanks;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.train.run.SnapshotCopy;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Schedule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The same mathematics on any number of workers, in fp64. */
class WorkerCountTest {
    private static final double TOLERANCE = 1e-8;

    private static Experiment augmented(Graph graph, int rows, int batch) {
        Experiment experiment = new Experiment(graph, rows, batch);
        experiment.augmentation = Augmentation.none().withCrop(4).withFlip(true).withCutout(5);
        experiment.heldOut = Map.of("validation", ArrayRows.random(graph, DataType.U8, 2, 5));
        return experiment;
    }

    private static void assertSame(Experiment experiment, Experiment.Outcome got, Experiment.Outcome want) {
        Weights start = experiment.start.weights();
        assertAgrees("loss", got.losses(), want.losses(), TOLERANCE);
        assertEachAgrees("change of", change(start, got.weights()), change(start, want.weights()), TOLERANCE);
        assertEachAgrees("statistic", got.weights(), statistics(want.weights()), TOLERANCE);
    }

    @ParameterizedTest(name = "{0} rows, batch {1}, groups of {2}, {3} ranks")
    @CsvSource({
        "29, 13, 0, 2",
        "29, 13, 0, 3",
        "29, 12, 4, 3",
        "29, 12, 4, 2",
        "27, 13, 5, 3",
        "25, 12, 3, 5",
        "9, 4, 0, 3",
        "3, 8, 0, 4",
        "7, 3, 0, 5"
    })
    void unevenSplitsShortBatchesAndGroupsAgree(int rows, int batch, int groupSize, int ranks) {
        Experiment experiment = augmented(TestNetworks.smooth(), rows, batch);
        experiment.normGroupSize = groupSize;
        Experiment.Outcome want = experiment.exact(1, 5);
        Experiment.Outcome got = experiment.exact(ranks, 5);

        assertSame(experiment, got, want);
        assertEachAgrees("gradient", got.gradients(), want.gradients(), TOLERANCE);
        assertAgrees("validation loss", validationLosses(got), validationLosses(want), TOLERANCE);
    }

    private static double[] validationLosses(Experiment.Outcome outcome) {
        return outcome.end().progress().epochs().stream()
                .mapToDouble(epoch -> epoch.heldOut().get("validation").loss())
                .toArray();
    }

    @Test
    void aReluNetworkAgreesOnOneTwoAndThreeWorkers() {
        Experiment experiment = augmented(Experiment.graph(Networks.resnet18Cifar(2), 10, 3, 12, 12), 17, 7);
        Experiment.Outcome want = experiment.exact(1, 5);
        assertSame(experiment, experiment.exact(2, 5), want);
        assertSame(experiment, experiment.exact(3, 5), want);
    }

    @Test
    void groupsAreSeparateBatchesWhoseGradientsAndStatisticsAreAveraged() {
        Graph graph = TestNetworks.smooth();
        ArrayRows all = ArrayRows.random(graph, DataType.U8, 8, 1);
        Experiment grouped = new Experiment(graph, 8, 8);
        grouped.rows = all;
        grouped.normGroupSize = 5;
        Experiment.Outcome got = grouped.exact(2, 1);

        Experiment.Outcome first = alone(graph, all, 0, 5);
        Experiment.Outcome second = alone(graph, all, 5, 8);
        assertEachAgrees("gradient", got.gradients(), blend(first.gradients(), second.gradients(), 5 / 8.0), TOLERANCE);
        assertEachAgrees(
                "statistic", got.weights(), statistics(blend(first.weights(), second.weights(), 5 / 8.0)), TOLERANCE);
    }

    @Test
    void aGroupWithOneValueIsLeftOutOfTheRunningStatistics() {
        Graph graph = TestNetworks.smooth();
        ArrayRows all = ArrayRows.random(graph, DataType.U8, 6, 1);
        Experiment grouped = new Experiment(graph, 6, 6);
        grouped.rows = all;
        grouped.normGroupSize = 5;
        assertAgrees(
                "running variance",
                grouped.exact(1, 1).weights().get("hidden_norm.running_var").values(),
                alone(graph, all, 0, 5).weights().get("hidden_norm.running_var").values(),
                TOLERANCE);
    }

    private static Experiment.Outcome alone(Graph graph, ArrayRows all, int from, int to) {
        int width = graph.shape("image").elements();
        Experiment part = new Experiment(graph, 1, to - from);
        part.rows = new ArrayRows(
                Map.of("image", Arrays.copyOfRange(all.values("image"), from * width, to * width)),
                DataType.U8,
                Arrays.copyOfRange(all.labels(), from, to));
        return part.exact(1, 1);
    }

    private static Weights blend(Weights first, Weights second, double share) {
        Map<String, TensorData> tensors = new TreeMap<>();
        first.tensors().forEach((name, tensor) -> {
            double[] a = tensor.values();
            double[] b = second.get(name).values();
            tensors.put(name, TensorData.of(DataType.F64, tensor.shape(), i -> share * a[i] + (1 - share) * b[i]));
        });
        return new Weights(tensors);
    }

    @Test
    void aSnapshotResumesToTheSameBitsAndAgreesOnOtherWorkerCounts() {
        Experiment whole = augmented(TestNetworks.smooth(), 29, 8);
        whole.schedule = Schedule.oneCycle(0.3);
        whole.epochs = 3;
        Experiment.Outcome want = whole.exact(2, 12);
        Weights start = whole.start.weights();

        whole.start = whole.exact(2, 6).end();
        Experiment.Outcome resumed = whole.exact(2, 6);
        assertThat(resumed.weights()).isEqualTo(want.weights());
        assertThat(resumed.end().progress().epochs().stream().map(EpochResult::train))
                .containsExactlyElementsOf(want.end().progress().epochs().stream()
                        .map(EpochResult::train)
                        .toList());
        assertEachAgrees(
                "change of", change(start, whole.exact(3, 6).weights()), change(start, want.weights()), TOLERANCE);
    }

    @Test
    void oneRanksRequestForASnapshotIsMetAfterAWholeStep() {
        Experiment experiment = augmented(TestNetworks.smooth(), 80, 8);
        List<Snapshot> taken = new ArrayList<>();
        ThreadRanks.run(2, collectives -> {
            AtomicInteger asked = new AtomicInteger();
            RankControl control = new RankControl() {
                @Override
                public boolean wantsSnapshot() {
                    return asked.incrementAndGet() == 2 && collectives.rank() == 1;
                }

                @Override
                public void snapshotTaken(SnapshotCopy copy) {
                    taken.add(copy.snapshot());
                }
            };
            try (Trainer trainer =
                    experiment.trainer(new RankContext(new ReferenceBackend(), Precision.FP64, collectives, control))) {
                trainer.runSteps(8);
            }
            return true;
        });
        assertThat(taken).hasSize(1);
        assertThat(taken.get(0).weights())
                .isEqualTo(experiment
                        .exact(2, (int) taken.get(0).progress().step())
                        .weights());
    }

    @Test
    void ranksHoldEqualMemoryOnAnEvenSplit() {
        assertThat(Set.copyOf(new Experiment(TestNetworks.smooth(), 24, 12)
                        .exact(3, 1)
                        .memory()))
                .hasSize(1);
    }
}
