package io.ringfire.internal.train;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static io.ringfire.internal.testing.TorchFixture.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.CounterRandom;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.StepByStep;
import io.ringfire.internal.train.data.ImageCrops;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Networks;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Centre crops and random resized crops, against torchvision's. */
class ImageCropsTest {
    private static final int DRAWS = 20_000;
    private static final Shape STORED = Shape.of(2, 12, 15);
    private static final Graph GRAPH = Experiment.graph(Networks.mlp(), 3, 2, 7, 6);

    @Test
    void aBoxIsResizedAsTorchvisionDoesWithoutSmoothing() {
        double[] boxes = table("crop/boxes");
        Domain domain = new Domain(boxes.length / 4, 7, 6, 2);
        double[] picks = new double[domain.n() * GatherStep.PICK_FIELDS];
        for (int slot = 0; slot < domain.n(); slot++) {
            System.arraycopy(boxes, 4 * slot, picks, slot * GatherStep.PICK_FIELDS + GatherStep.BOX_TOP, 4);
        }
        Slice output = StepByStep.result("output", DataType.F64, domain.points());
        try (StepByStep steps = new StepByStep(new ReferenceBackend())) {
            steps.check(List.of(new GatherStep(
                    "image",
                    domain,
                    2,
                    new GatherStep.Source(STORED.height(), STORED.width()),
                    steps.given("rows", DataType.U8, table("crop/image")),
                    steps.given("picks", DataType.I32, picks),
                    false,
                    steps.given("scaling", DataType.F64, 0, 0, 1, 1),
                    output)));
            double[] got = steps.get(output);
            double[] channelsFirst = IntStream.range(0, got.length)
                    .mapToDouble(i -> got[i / 84 * 84 + i % 42 * 2 + i / 42 % 2])
                    .toArray();
            assertAgrees("pixels", channelsFirst, table("crop/resized"), 1e-12);
        }
    }

    /** In the long image most boxes do not fit, and the fallback is taken. */
    @ParameterizedTest
    @CsvSource({"48, 64", "20, 200"})
    void boxesAreDrawnAsTorchvisionDraws(int height, int width) {
        ImageCrops crops = new ImageCrops(new GatherStep.Source(height, width), 8, 8);
        StepInputs stepInputs = new StepInputs(DRAWS);
        for (int slot = 0; slot < DRAWS; slot++) {
            crops.draw(stepInputs, slot, 0.08, new CounterRandom(1).fork(slot));
        }
        double[] picks;
        try (Workspace workspace = new Workspace(new ReferenceBackend(), List.of())) {
            stepInputs.send(workspace);
            picks = DataType.I32.decode(workspace.read(stepInputs.picks()));
        }
        for (int figure = 0; figure < 4; figure++) {
            int field = GatherStep.BOX_TOP + figure;
            double[] drawn = IntStream.range(0, DRAWS)
                    .mapToDouble(slot -> picks[slot * GatherStep.PICK_FIELDS + field])
                    .toArray();
            double mean = Arrays.stream(drawn).average().orElseThrow();
            double deviation = Math.sqrt(Arrays.stream(drawn)
                    .map(x -> (x - mean) * (x - mean))
                    .average()
                    .orElseThrow());
            double wanted = table("box deviation/" + height + "x" + width)[figure];
            assertThat(mean).isCloseTo(table("box mean/" + height + "x" + width)[figure], within(0.05 * wanted));
            assertThat(deviation).isCloseTo(wanted, within(0.07 * wanted));
        }
    }

    @Test
    void largerImagesLoseAllButTheirCentreAndOnlyTrainingDrawsBoxes() {
        Experiment experiment = new Experiment(GRAPH, 1, 1);
        ArrayRows whole = new ArrayRows(Map.of("features", table("crop/image")), DataType.U8, new int[] {1});
        whole.storedShape = STORED;
        experiment.rows = new ArrayRows(Map.of("features", table("crop/centre")), DataType.U8, new int[] {1});
        experiment.heldOut = Map.of("whole", whole, "centre", experiment.rows);
        Weights centred = experiment.exact(1, 2).weights();
        experiment.rows = whole;
        assertThat(experiment.exact(1, 2).weights()).isEqualTo(centred);

        experiment.augmentation = Augmentation.none().withResizedCrop(0.08);
        Experiment.Outcome drawn = experiment.exact(1, 2);
        assertThat(drawn.weights()).isNotEqualTo(centred);
        assertThat(drawn.end().progress().epochs())
                .hasSize(2)
                .allMatch(epoch ->
                        epoch.heldOut().get("whole").equals(epoch.heldOut().get("centre")));
    }

    @Test
    void boxesAreTheSameOnAnyNumberOfRanksStreamedOrNot() {
        Experiment experiment = new Experiment(GRAPH, 1, 5);
        ArrayRows rows = ArrayRows.random(Experiment.graph(Networks.mlp(), 3, STORED.toArray()), DataType.U8, 43, 1);
        rows.storedShape = STORED;
        experiment.rows = rows;
        experiment.augmentation = Augmentation.none().withResizedCrop(0.3).withFlip(true);
        Weights want = experiment.exact(1, 11).weights();
        experiment.memoryCap = 3000;
        assertEachAgrees("weight", experiment.exact(3, 11).weights(), want, 1e-12);
    }

    @Test
    void imagesThatAreTooSmallAreRefused() {
        assertThatThrownBy(() -> ImageCrops.of(GRAPH, input -> Shape.of(2, 9, 5), true))
                .hasMessageContaining("'features' has shape [2, 7, 6], which cannot be cut from the data's [2, 9, 5]");
    }
}
