package io.ringfire.internal.train;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static io.ringfire.internal.testing.Agreement.change;
import static io.ringfire.internal.testing.Agreement.statistics;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.CappedBackend;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Cuts;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Stages;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.MicroBatches;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.testing.ThreadRanks;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.train.run.SnapshotCopy;
import io.ringfire.internal.train.run.Stopping;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Backbones;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A network cut into stages against the same one uncut, in fp64, with ranks as threads. */
class StagesTest {
    private static final double TOLERANCE = 1e-8;

    private static Experiment validated(Graph graph, int rows, int batch) {
        Experiment experiment = new Experiment(graph, rows, batch);
        experiment.heldOut = Map.of("validation", ArrayRows.random(graph, DataType.U8, 7, 5));
        return experiment;
    }

    private static Experiment.Outcome split(
            Experiment experiment, List<String> cuts, int replicas, int microBatches, int steps) {
        experiment.cuts = cuts;
        experiment.microBatches = microBatches;
        return experiment.exact(replicas * (cuts.size() + 1), steps);
    }

    private static void assertSame(Experiment experiment, Experiment.Outcome got, Experiment.Outcome want) {
        Weights start = experiment.start.weights();
        assertThat(got.weights().tensors().keySet())
                .isEqualTo(want.weights().tensors().keySet());
        assertAgrees("loss", got.losses(), want.losses(), TOLERANCE);
        assertEachAgrees("gradient", got.gradients(), want.gradients(), TOLERANCE);
        assertEachAgrees("change of", change(start, got.weights()), change(start, want.weights()), TOLERANCE);
        if (!statistics(want.weights()).tensors().isEmpty()) {
            assertEachAgrees("statistic", got.weights(), statistics(want.weights()), TOLERANCE);
        }
        assertAgrees("validation", validation(got), validation(want), TOLERANCE);
    }

    private static double[] validation(Experiment.Outcome outcome) {
        return outcome.end().progress().epochs().stream()
                .flatMap(epoch -> epoch.heldOut().values().stream())
                .flatMapToDouble(score -> Arrays.stream(new double[] {score.loss(), score.accuracy()}))
                .toArray();
    }

    private static List<String> cuts(Graph graph, int stages) {
        return Cuts.of(graph, stages, List.of()).cuts();
    }

    @ParameterizedTest(name = "{0} replicas, {1} micro-batches, groups of {2}")
    @CsvSource({"1, 1, 0", "2, 1, 0", "1, 4, 3"})
    void mobileNetWithDropoutAgreesOnTwoStages(int replicas, int microBatches, int groupSize) {
        Experiment experiment = validated(TestNetworks.narrow("mobilenetv2"), 12, 12);
        experiment.normGroupSize = groupSize;
        assertThat(cuts(experiment.graph, 2)).containsExactly("features.4");
        Experiment.Outcome want = experiment.exact(1, 1);
        assertSame(experiment, split(experiment, cuts(experiment.graph, 2), replicas, microBatches, 1), want);
    }

    @Test
    void twoTowersWithDropoutAgreeOnThreeStages() {
        Graph graph =
                Experiment.graph(Networks.twoTowers(Backbones.resnet(18, 2), Networks.TowerHead.DEEP), 2, 3, 33, 18);
        Experiment experiment = validated(graph, 17, 12);
        experiment.normGroupSize = 6;
        experiment.learningRate = 1e-3;
        experiment.augmentation = Augmentation.none().withCrop(2).withFlip(true);
        Experiment.Outcome want = experiment.exact(1, 5);
        // The photo's embedding passes through the middle stage, and the second cut goes through a residual block.
        assertSame(
                experiment,
                split(experiment, List.of("photo_embedding", "drawing_tower.layer2.1.conv1"), 1, 2, 5),
                want);
    }

    @ParameterizedTest
    @ValueSource(strings = {"smooth", "awkward", "sequences", "groups"})
    void randomCutsAgree(String network) {
        Graph graph = TestNetworks.named(network);
        Experiment experiment = validated(graph, 17, 12);
        experiment.normGroupSize = 2;
        Experiment.Outcome want = experiment.exact(1, 3);
        Random random = new Random(network.length());
        for (int tried = 0; tried < 3; ) {
            List<String> cuts = random.ints(
                            1 + random.nextInt(4), 0, graph.nodes().size())
                    .sorted()
                    .mapToObj(i -> graph.nodes().get(i).name())
                    .toList();
            if (!(catchThrowable(() -> new Stages(graph, cuts)) instanceof BadInputException)) {
                assertSame(
                        experiment,
                        split(experiment, cuts, 1 + tried % 2, List.of(6, 3, 2).get(tried), 3),
                        want);
                tried++;
            }
        }
    }

    @Test
    void clippingAndAdamSeeAllStagesAndTheRunResumesOnAnyNumberOfThem() {
        Experiment experiment = validated(TestNetworks.tiny(), 29, 8);
        experiment.optimizer = Optimizer.adam()
                .withAmsgrad(true)
                .withGroup(ParameterGroup.biases().withRateFactor(2));
        experiment.maxGradientNorm = 0.05;
        experiment.stopping = new Stopping(Stopping.LOSS, 0, true);
        Weights start = experiment.start.weights();
        Experiment.Outcome whole = experiment.exact(1, 10);
        List<String> cuts = cuts(experiment.graph, 3);
        Experiment.Outcome split = split(experiment, cuts, 2, 1, 10);
        assertSame(experiment, split, whole);
        assertEachAgrees(
                "best change of",
                change(start, split.end().best()),
                change(start, whole.end().best()),
                TOLERANCE);

        experiment.start = split(experiment, cuts, 2, 1, 6).end();
        assertThat(split(experiment, cuts, 2, 1, 4).weights()).isEqualTo(split.weights());
        for (int stages = 1; stages <= 2; stages++) {
            Weights resumed =
                    split(experiment, cuts(experiment.graph, stages), 1, 1, 4).weights();
            assertEachAgrees("change of", change(start, resumed), change(start, whole.weights()), TOLERANCE);
        }
    }

    @Test
    void stagesThatAreFrozenOrHaveNoWeightsOnlyPassValuesOn() {
        Experiment experiment = validated(TestNetworks.narrow("lenet").freeze("conv1"), 9, 6);
        experiment.optimizer =
                Optimizer.adam().withGroup(ParameterGroup.biases().withRateFactor(2));
        experiment.maxGradientNorm = 0.1;
        experiment.learningRate = 1e-3;
        Experiment.Outcome want = experiment.exact(1, 3);
        assertSame(experiment, split(experiment, List.of("relu1", "conv2", "flatten"), 2, 3, 3), want);
    }

    @Test
    void rankZeroGetsEachEpochsWholeStateThoughNoOtherRankAsks() {
        Experiment experiment = validated(TestNetworks.tiny(), 16, 8);
        experiment.epochs = 2;
        experiment.cuts = cuts(experiment.graph, 2);
        List<Snapshot> taken = new ArrayList<>();
        List<Optional<Weights>> results = ThreadRanks.run(4, collectives -> {
            RankControl control = new RankControl() {
                @Override
                public boolean wantsEpochSnapshots() {
                    return collectives.rank() == 0;
                }

                @Override
                public void snapshotTaken(SnapshotCopy copy) {
                    taken.add(copy.snapshot());
                }
            };
            try (Trainer trainer =
                    experiment.trainer(new RankContext(new ReferenceBackend(), Precision.FP64, collectives, control))) {
                trainer.run();
                return trainer.result().map(Safetensors::toBytes).map(Safetensors::fromBytes);
            }
        });
        assertThat(taken).hasSize(2);
        assertThat(results)
                .containsExactly(
                        Optional.of(taken.get(1).weights()), Optional.empty(), Optional.empty(), Optional.empty());
        assertThat(taken.get(0).weights()).isEqualTo(experiment.exact(4, 2).weights());
    }

    @Test
    void aNetworkTooLargeForOneWorkerIsToldHowManyStagesItNeeds() {
        Experiment experiment = new Experiment(Experiment.graph(Networks.mlp(256, 256, 256, 256), 10, 256), 8, 4);
        Function<List<String>, List<Long>> train = cuts -> ThreadRanks.run(cuts.size() + 1, collectives -> {
            experiment.cuts = cuts;
            Backend capped = new CappedBackend(new ReferenceBackend(), 2 << 20, "the test's cap");
            try (Trainer trainer =
                    experiment.trainer(new RankContext(capped, Precision.FP32, collectives, RankControl.NONE))) {
                trainer.runSteps(2);
                return trainer.memoryBytes();
            }
        });
        assertThatThrownBy(() -> train.apply(List.of()))
                .isInstanceOf(BadInputException.class)
                .hasMessageContainingAll("needs 4 MiB", "the test's cap", "has 2 MiB", "fit on 2 stages", "numStages");
        assertThat(train.apply(cuts(experiment.graph, 2))).allMatch(bytes -> bytes < 2 << 20);
    }

    @Test
    void moreMicroBatchesOfOneSizeTakeNoMoreMemoryOnceThePipelineIsFull() {
        Graph graph = TestNetworks.narrow("lenet");
        Stages stages = Cuts.of(graph, 3, List.of());
        IntFunction<Long> arena = microBatches -> {
            Experiment experiment = new Experiment(graph, 1, 16 * microBatches);
            experiment.microBatches = microBatches;
            return new Planner(
                            new StateLayout(stages.get(0), Precision.FP32, 1),
                            experiment.spec().placement(0, 1))
                    .train(StoredRows.none(graph), experiment.spec().training())
                    .arena()
                    .bytes();
        };
        assertThat(arena.apply(1)).isLessThan(arena.apply(6));
        assertThat((double) arena.apply(24)).isLessThan(1.1 * arena.apply(6));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "2 | nowhere | no layer or block named 'nowhere'",
                "2 | head | the cut after 'head' leaves stage 1 with no layer",
                "2 | image | the cut after 'image' leaves stage 0 with no layer",
                "3 | stem stem | leaves stage 1 with no layer",
                "3 | pool stem | 'stem' runs before 'pool'",
                "2 | twice.0 | parts the uses of the shared layer 'twice.0'",
                "3 | stem | make 2 stages, but the number of stages is 3",
                "9 | | makes at most 5 stages",
                "0 | | must be 1 or more"
            })
    void aCutThatCannotWorkIsRefused(int stages, String cuts, String message) {
        assertThatThrownBy(() ->
                        Cuts.of(TestNetworks.smooth(), stages, cuts == null ? List.of() : List.of(cuts.split(" "))))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest(name = "{0}: batch {1}, groups of {2}, {3} x {4} ranks")
    @CsvSource({
        "lenet, 64, 0, 1, 1, 1, 0",
        "lenet, 64, 0, 1, 2, 8, 8",
        "lenet, 50, 0, 2, 2, 7, 9",
        "lenet, 1, 0, 1, 2, 1, 0",
        "tiny, 512, 0, 1, 2, 1, 64",
        "tiny, 512, 64, 1, 2, 8, 64",
        "tiny, 512, 64, 2, 3, 4, 22",
        "tiny, 16, 0, 1, 2, 1, 8",
        "tiny, 6, 0, 1, 2, 1, 3"
    })
    void microBatchesAreChosenToHoldWholeGroups(
            String network, int batch, int groupSize, int replicas, int stages, int chosen, int suggestedGroupSize) {
        assertThat(MicroBatches.choose(TestNetworks.named(network), batch, groupSize, replicas, stages))
                .isEqualTo(chosen);
        assertThat(MicroBatches.withSmallerGroups(batch, replicas, stages)
                        .map(Placement::microSlots)
                        .orElse(0))
                .isEqualTo(suggestedGroupSize);
    }

    @Test
    void everyZooNetworkHasCutsAndEqualLayersAreSharedEvenly() {
        for (String name : Networks.names()) {
            assertThat(cuts(TestNetworks.narrow(name), 2)).as(name).hasSize(1);
            assertThat(cuts(TestNetworks.narrow(name), 3)).as(name).hasSize(2);
        }
        assertThat(cuts(Experiment.graph(Networks.mlp(900, 900, 900, 900, 900), 900, 900), 3))
                .containsExactly("hidden.3", "hidden.7");
        assertThat(Network.fromJson(Networks.mobilenetV2().toJson())).isEqualTo(Networks.mobilenetV2());
        assertThatThrownBy(() -> Networks.lenet().withDefaultCuts("conv9")).hasMessageContaining("'conv9'");
        assertThatThrownBy(() -> Stages.replicas(3, 2)).hasMessageContaining("multiple of 2 workers");
    }
}
