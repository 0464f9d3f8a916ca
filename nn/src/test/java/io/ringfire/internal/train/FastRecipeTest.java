package io.ringfire.internal.train;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.TestTimeAugmentation;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.FastRuns;
import io.ringfire.internal.testing.ThreadRanks;
import io.ringfire.internal.train.data.Augmenter;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.NonFiniteException;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.train.run.Stopping;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import io.ringfire.nn.Recipe;
import io.ringfire.nn.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The parts of speednet and the recipe "fast", on the reference backend. */
class FastRecipeTest {
    private static final double TOLERANCE = 1e-8;

    @ParameterizedTest(name = "{0} on {1} ranks, channels padded to {2}, cut after {3}")
    @CsvSource({
        "speednet, 1, 1,",
        "speednet, 2, 4,",
        "mixed, 1, 8,",
        "mixed, 3, 1,",
        "mixed, 2, 1, whiten",
        "mixed, 4, 8, gelu1"
    })
    void fiveStepsAgreeWithTheTwin(String name, int ranks, int alignment, String cut) {
        FastRuns twin = new FastRuns(name);
        twin.experiment.cuts = Stream.ofNullable(cut).toList();
        Experiment.Outcome got = twin.experiment.run(() -> new ReferenceBackend(alignment), Precision.FP64, ranks, 5);
        Weights want = twin.part("after5");
        assertAgrees("loss", got.losses(), twin.values("loss"), TOLERANCE);
        assertThat(got.gradients().tensors().keySet())
                .isEqualTo(twin.part("gradient").tensors().keySet());
        assertEachAgrees("gradient", got.gradients(), twin.part("gradient"), TOLERANCE);
        assertEachAgrees("change of", twin.change(got.weights()), twin.change(want), TOLERANCE);
        assertEachAgrees("tensor", got.weights(), want, TOLERANCE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"speednet", "mixed"})
    void averagedLogitsAgreeWithTheTwin(String name) {
        new FastRuns(name).assertLogitsAgree(new ReferenceBackend(), Precision.FP64, TOLERANCE);
    }

    @Test
    void otherLayersSeeOnlyThePlainImage() {
        FastRuns twin = new FastRuns("mixed");
        Graph graph = twin.experiment.graph;
        BiFunction<Graph, List<String>, double[][]> score =
                (network, nodes) -> twin.score(network, nodes, new ReferenceBackend(), Precision.FP64)
                        .get(0);
        double[][] plain = score.apply(graph.withViews(TestTimeAugmentation.NONE), List.of("tall"));
        assertThat(score.apply(graph, List.of("tall", "head"))).isDeepEqualTo(plain);
        assertThat(score.apply(graph, List.of("tall"))).isDeepEqualTo(plain);
    }

    @ParameterizedTest
    @CsvSource({"1, , false", "2, , true", "4, gelu1, false"})
    void heldOutRowsAreAveragedAfterEachEpochThatMayYieldTheModel(int ranks, String cut, boolean keepBest) {
        FastRuns twin = new FastRuns("mixed");
        Experiment experiment = twin.experiment;
        experiment.heldOut = Map.of("validation", experiment.rows);
        experiment.cuts = Stream.ofNullable(cut).toList();
        experiment.microBatches = 2;
        experiment.stopping = new Stopping(Stopping.LOSS, 0, keepBest);
        List<EpochResult> epochs = experiment.exact(ranks, 5).end().progress().epochs();
        double[] losses = epochs.stream()
                .mapToDouble(epoch -> epoch.heldOut().get("validation").loss())
                .toArray();
        // With one batch and no batch norm, the plain loss after an epoch is the next step's.
        assertThat(Math.abs(losses[0] - twin.values("loss")[1]) > TOLERANCE).isEqualTo(keepBest);
        double want = 0;
        for (int row = 0; row < experiment.batchSize; row++) {
            double[] logits = Arrays.copyOfRange(twin.values("logits"), 10 * row, 10 * row + 10);
            want += Math.log(Arrays.stream(logits).map(Math::exp).sum())
                    - 0.8 * logits[(int) twin.values("labels")[row]]
                    - 0.02 * Arrays.stream(logits).sum();
        }
        assertThat(losses[4]).isCloseTo(want / experiment.batchSize, within(TOLERANCE));
    }

    @Test
    void aResumedRunGivesTheSameBits() {
        Experiment experiment = new FastRuns("mixed").experiment;
        experiment.augmentation = Recipe.fast().augmentation();
        Snapshot whole = experiment.exact(2, 5).end();
        experiment.start = experiment.exact(2, 2).end();
        Snapshot resumed = experiment.exact(2, 3).end();
        assertThat(resumed.weights()).isEqualTo(whole.weights());
        assertThat(resumed.optimizer()).isEqualTo(whole.optimizer());
        assertThat(whole.optimizer().get("tall.weight.momentum_buffer").values())
                .doesNotContain(0.0);
    }

    @Test
    void whiteningTakesTheFirstFiveThousandRowsAndLeavesALoadedFilter() {
        Experiment experiment = new Experiment(new FastRuns("mixed").experiment.graph, 5002, 4);
        IntFunction<TensorData> filter =
                ranks -> experiment.exact(ranks, 1).weights().get("whiten.weight");
        TensorData found = filter.apply(1);
        double[] pixels = ((ArrayRows) experiment.rows).values("image");
        int afterLast = pixels.length / 5002 * 5000;
        pixels[afterLast] = 255 - pixels[afterLast];
        assertThat(filter.apply(3)).isEqualTo(found);
        Snapshot trained = Snapshot.startingFrom(experiment.exact(1, 1).weights());
        pixels[afterLast - 1] = 255 - pixels[afterLast - 1];
        assertThat(filter.apply(1)).isNotEqualTo(found);
        experiment.start = trained;
        assertThat(filter.apply(1)).isEqualTo(found);
    }

    @Test
    void whiteningCopesWithBlankImages() {
        Experiment experiment = new FastRuns("mixed").experiment;
        Arrays.fill(((ArrayRows) experiment.rows).values("image"), 120);
        double[] filter = experiment.exact(1, 1).weights().get("whiten.weight").values();
        assertThat(Arrays.stream(filter).map(value -> value * value).sum()).isCloseTo(12 / 5e-4, within(1e-6));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aNanIsNamedAndChangesNothing(int ranks) {
        FastRuns twin = new FastRuns("mixed");
        Experiment experiment = twin.experiment;
        Snapshot sound = experiment.exact(1, 1).end();
        ArrayRows rows = ArrayRows.random(experiment.graph, DataType.F32, 7, 1);
        rows.values("image")[110] = Double.NaN;
        experiment.rows = rows;
        assertThatThrownBy(() -> experiment.exact(1, 1)).hasMessageContainingAll("whitening", "'image'", "id 1001");
        experiment.start = sound;
        ThreadRanks.run(ranks, collectives -> {
            try (Trainer trainer = experiment.trainer(
                    new RankContext(new ReferenceBackend(), Precision.FP64, collectives, RankControl.NONE))) {
                assertThatThrownBy(trainer::run)
                        .isInstanceOf(NonFiniteException.class)
                        .hasMessageContaining("id 1001");
                assertThat(trainer.snapshot().snapshot()).isEqualTo(sound);
                return true;
            }
        });
    }

    @Test
    void oneReplicaAloneOrthogonalisesEachWeight() {
        Experiment experiment = new FastRuns("mixed").experiment;
        StateLayout layout = new StateLayout(experiment.graph, Precision.FP32, 1);
        assertThat(IntStream.range(0, 3)
                        .mapToObj(rank -> new Planner(layout, new Placement(rank, 3, 6))
                                        .train(
                                                StoredRows.none(experiment.graph),
                                                experiment.spec().training())
                                        .steps()
                                        .stream()
                                        .filter(step -> step instanceof ConvolutionStep
                                                && step.label().startsWith("Muon"))
                                        .map(step -> step.label())
                                        .distinct()
                                        .toList()))
                .containsExactly(List.of("Muon of depthwise.weight"), List.of("Muon of tall.weight"), List.of());
    }

    @Test
    void eachRowsFlipAlternatesByEpoch() {
        Experiment experiment = new FastRuns("mixed").experiment;
        experiment.augmentation = Recipe.fast().augmentation();
        Augmenter augmenter = Augmenter.of(experiment.spec(), Optional.empty());
        StepInputs stepInputs = new StepInputs(100);
        int[][] flips = new int[4][];
        try (Workspace workspace = new Workspace(new ReferenceBackend(), List.of())) {
            for (int epoch = 0; epoch < flips.length; epoch++) {
                for (int row = 0; row < 100; row++) {
                    augmenter.draw(stepInputs, row, epoch, row);
                }
                stepInputs.send(workspace);
                double[] picks = DataType.I32.decode(workspace.read(stepInputs.picks()));
                flips[epoch] = IntStream.range(0, 100)
                        .map(row -> (int) picks[row * GatherStep.PICK_FIELDS + GatherStep.FLIP])
                        .toArray();
            }
        }
        assertThat(Arrays.stream(flips[0]).sum()).isBetween(35, 65);
        for (int epoch = 1; epoch < flips.length; epoch++) {
            assertThat(flips[epoch])
                    .isEqualTo(Arrays.stream(flips[epoch - 1])
                            .map(flip -> 1 - flip)
                            .toArray());
        }
    }

    @Test
    void speednetStartsAsItsTwinDoes() {
        FastRuns twin = new FastRuns("speednet");
        Weights fresh = Weights.fresh(twin.experiment.graph, 3);
        for (String name : List.of("whiten.weight", "layers.1.conv1.weight", "layers.3.conv2.weight")) {
            assertThat(fresh.get(name)).as(name).isEqualTo(twin.part("start").get(name));
        }
        double[] widening = fresh.get("layers.2.conv1.weight").values();
        assertThat(Arrays.copyOf(widening, 36))
                .isEqualTo(Arrays.copyOf(twin.values("start/layers.2.conv1.weight"), 36));
        assertThat(Arrays.stream(widening).skip(36).map(Math::abs).boxed())
                .allMatch(size -> size > 0 && size <= 1 / Math.sqrt(18));
        double[] head = fresh.get("head.weight").values();
        double mean = Arrays.stream(head).average().orElseThrow();
        assertThat(Arrays.stream(head)
                                .map(value -> (value - mean) * (value - mean))
                                .sum()
                        / (head.length - 1))
                .isCloseTo(1, within(1e-6));
        assertThat(Networks.speednet()
                        .withInput("image", 3, 32, 32)
                        .withClasses(10)
                        .summary())
                .contains("1,972,792 parameters, of which 1,440 are frozen");
    }

    @Test
    void settingsSurviveJson() {
        Recipe recipe = Recipe.fast();
        assertThat(Network.fromJson(Networks.speednet().toJson()))
                .isEqualTo(Networks.speednet())
                .isNotEqualTo(Networks.speednet().withTestTimeAugmentation(false, 0));
        assertThat(Optimizer.fromJson(recipe.optimizer().toJson())).isEqualTo(recipe.optimizer());
        assertThat(Augmentation.fromJson(recipe.augmentation().toJson())
                        .withCutout(1)
                        .withFlip(true)
                        .alternatingFlip())
                .isTrue();
        assertThat(recipe.augmentation().withFlip(false).withCrop(0)).isEqualTo(Augmentation.none());
    }

    @Test
    void whatCannotWorkIsRefused() {
        Tensor image = Tensor.input("image", 3, 4, 4);
        Layers.Conv2d whitening = Layers.conv2d(24, 2).whitening();
        Map<String, Runnable> slips = Map.of(
                "takes 54 channels, not 24",
                        () -> image.apply("w", Layers.conv2d(24, 3).whitening()),
                "takes no padding", () -> image.apply("w", whitening.padding(1)),
                "must read an input",
                        () -> Network.of(image.apply("relu", Layers.relu()).apply("w", whitening)),
                "neither groups", () -> Layers.conv2d(6, 3).identityInit().groups(3),
                "shift of 4 is too much", () -> Network.of(image).withTestTimeAugmentation(true, 4),
                "needs an input of [channels",
                        () -> Networks.mlp().withTestTimeAugmentation(true, 0).withInput("features", 5),
                "Muon's momentum", () -> ParameterGroup.filters().withMuon(1),
                "1 or more epochs", () -> ParameterGroup.biases().withEpochs(0),
                "10 different epochs",
                        () -> IntStream.rangeClosed(1, 11)
                                .boxed()
                                .reduce(
                                        Optimizer.sgd(),
                                        (so, far) -> so.withGroup(
                                                ParameterGroup.biases().withEpochs(far)),
                                        (a, b) -> b)
                                .toJson());
        slips.forEach((message, slip) -> assertThatThrownBy(slip::run)
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(message));
    }
}
