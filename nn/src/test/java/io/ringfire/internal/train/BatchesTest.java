package io.ringfire.internal.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.CounterRandom;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.train.data.Augmenter;
import io.ringfire.internal.train.data.Batches;
import io.ringfire.internal.train.data.Lanes;
import io.ringfire.nn.Recipe;
import io.ringfire.nn.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class BatchesTest {
    private static List<Long> globalBatch(Experiment experiment, int ranks, long step) {
        List<Long> rows = new ArrayList<>();
        for (int rank = 0; rank < ranks; rank++) {
            Batches batches =
                    new Batches(experiment.spec(), new Placement(rank, ranks, experiment.batchSize), experiment.rows);
            for (long row : batches.rows(step)) {
                assertThat(row).isBetween(batches.firstRow(), batches.endRow() - 1);
                rows.add(row);
            }
        }
        return rows;
    }

    @Test
    void eachEpochHasEveryRowOnceWhateverTheWorkerCount() {
        Random random = new Random(1);
        Graph graph = TestNetworks.smooth();
        for (int trial = 0; trial < 25; trial++) {
            int rows = random.nextInt(1, 60);
            Experiment experiment = new Experiment(graph, rows, random.nextInt(2, 20));
            long steps = experiment.spec().stepsPerEpoch(rows);
            List<Long> epoch = new ArrayList<>();
            for (long step = steps + 1; step <= 2 * steps; step++) {
                List<Long> batch = globalBatch(experiment, 1, step);
                assertThat(globalBatch(experiment, random.nextInt(2, 7), step)).isEqualTo(batch);
                epoch.addAll(batch);
            }
            assertThat(epoch)
                    .containsExactlyInAnyOrderElementsOf(
                            LongStream.range(0, rows).boxed().toList());
        }
    }

    @Test
    void dropLastKeepsOnlyFullBatches() {
        Experiment experiment = new Experiment(TestNetworks.smooth(), 23, 5);
        experiment.dropLast = true;
        assertThat(experiment.spec().stepsPerEpoch(23)).isEqualTo(4);
        for (long step = 1; step <= 9; step++) {
            assertThat(globalBatch(experiment, 2, step)).hasSize(5);
        }
        assertThatThrownBy(() -> experiment.spec().stepsPerEpoch(4))
                .hasMessageContaining("dropLast leaves nothing of 4 rows");
    }

    @Test
    void aLaneIsShuffledByBlocksAndDiffersByEpochAndSeed() {
        Lanes lanes = Lanes.of(200, 2, 16 << 10, 3);
        int[] order = lanes.order(1, 0);
        assertThat(order).containsExactlyInAnyOrder(IntStream.range(0, 100).toArray());
        assertThat(IntStream.range(1, 100)
                        .filter(i -> order[i] / 8 != order[i - 1] / 8)
                        .count())
                .isEqualTo(12);
        assertThat(order)
                .isNotEqualTo(lanes.order(1, 1))
                .isNotEqualTo(lanes.order(0, 0))
                .isNotEqualTo(Lanes.of(200, 2, 16 << 10, 4).order(1, 0));
    }

    @Test
    void augmentationDrawsCoverTheirRangesEvenly() {
        int slots = 9000;
        StepInputs stepInputs = new StepInputs(slots);
        Augmenter augmenter = new Augmenter(
                Recipe.oneCycle().augmentation(), 32, 20, Optional.empty(), new CounterRandom(1), new CounterRandom(2));
        IntStream.range(0, slots).forEach(slot -> augmenter.draw(stepInputs, slot, 0, slot));
        double[] picks;
        try (Workspace workspace = new Workspace(new ReferenceBackend(), List.of())) {
            stepInputs.send(workspace);
            picks = DataType.I32.decode(workspace.read(stepInputs.picks()));
        }
        Map.of(
                        GatherStep.SHIFT_Y,
                        List.of(-4, 4),
                        GatherStep.SHIFT_X,
                        List.of(-4, 4),
                        GatherStep.FLIP,
                        List.of(0, 1),
                        GatherStep.CUT_TOP,
                        List.of(0, 24),
                        GatherStep.CUT_LEFT,
                        List.of(0, 12),
                        GatherStep.CUT_SIZE,
                        List.of(8, 8))
                .forEach((field, range) -> {
                    Map<Integer, Long> counts = IntStream.range(0, slots)
                            .mapToObj(slot -> (int) picks[slot * GatherStep.PICK_FIELDS + field])
                            .collect(Collectors.groupingBy(value -> value, Collectors.counting()));
                    assertThat(counts.keySet())
                            .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(range.get(0), range.get(1))
                                    .boxed()
                                    .toList());
                    long expected = slots / counts.size();
                    assertThat(counts.values())
                            .allSatisfy(count -> assertThat(count).isBetween(expected * 4 / 5, expected * 6 / 5));
                });
    }

    @Test
    void oneCycleRisesForFiveOfTwentyFourPartsThenFallsToZero() {
        Schedule schedule = Recipe.oneCycle().schedule();
        double[] factors = LongStream.of(1, 25, 50, 145, 240)
                .mapToDouble(step -> schedule.factor(step, 10, 24))
                .toArray();
        assertThat(factors).containsExactly(new double[] {0.02, 0.5, 1, 0.5, 0}, within(1e-12));
    }
}
