package io.ringfire.internal.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.train.data.RowSource;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.NonFiniteException;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Tensor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rows of 16 KiB, so that a block has eight. */
class StreamingTest {
    private static final int ROW_BYTES = 16 << 10;

    private final Graph graph = Experiment.graph(
            Network.of(Tensor.input("image")
                    .apply(
                            "",
                            Layers.sequential(
                                    Layers.avgPool2d(16),
                                    Layers.batchNorm(),
                                    Layers.flatten(),
                                    Layers.linearToClasses()))),
            3,
            1,
            64,
            64);

    private Experiment experiment(int rows) {
        Experiment experiment = new Experiment(graph, 1, 5);
        experiment.rows = ArrayRows.random(graph, DataType.F32, rows, 1);
        experiment.heldOut = Map.of("validation", ArrayRows.random(graph, DataType.F32, 13, 2));
        experiment.augmentation = Augmentation.none().withCrop(3).withFlip(true);
        return experiment;
    }

    private static RankContext alone(RankControl control) {
        return new RankContext(new ReferenceBackend(), Precision.FP32, Collectives.ALONE, control);
    }

    @ParameterizedTest(name = "{0} ranks, room for {1} rows")
    @CsvSource({"1, 31", "1, 100", "2, 19", "2, 48", "4, 13"})
    void anyCapGivesTheSameBitsAcrossEpochs(int ranks, int capRows) {
        Experiment experiment = experiment(103);
        Experiment.Outcome resident = experiment.exact(ranks, 44);
        experiment.memoryCap = (long) capRows * ROW_BYTES;
        Experiment.Outcome streamed = experiment.exact(ranks, 44);

        assertThat(streamed.memory().get(0)).isLessThan(resident.memory().get(0));
        assertThat(streamed.weights()).isEqualTo(resident.weights());
        assertThat(streamed.end().progress().epochs().get(1).heldOut())
                .isEqualTo(resident.end().progress().epochs().get(1).heldOut());
    }

    @Test
    void anEpochReadsEachBlockOnceOnAnotherThread() {
        Experiment experiment = experiment(120);
        List<String> reads = new CopyOnWriteArrayList<>();
        experiment.rows = new Watched(
                experiment.rows,
                (first, count) ->
                        reads.add(count + " rows on " + Thread.currentThread().getName()));
        experiment.memoryCap = 100L * ROW_BYTES;
        experiment.epochs = 1;
        try (Trainer trainer = experiment.trainer(alone(RankControl.NONE))) {
            trainer.run();
        }
        assertThat(reads).hasSize(15).containsOnly("8 rows on ringfire-reader");
    }

    @Test
    void aNanInAStreamedRowIsStillNamed() {
        Experiment experiment = experiment(103);
        ((ArrayRows) experiment.rows).values("image")[57 * ROW_BYTES / 4 + 2000] = Double.NaN;
        experiment.memoryCap = 90L * ROW_BYTES;
        assertThatThrownBy(() -> experiment.exact(1, 21))
                .isInstanceOf(NonFiniteException.class)
                .hasMessageContaining("the row with id 1057,");
    }

    @Test
    void aRankThatWaitsForDeadStorageCanBeStopped() {
        Experiment experiment = experiment(103);
        experiment.rows = new Watched(experiment.rows, (first, count) -> {
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                throw new CancellationException();
            }
        });
        experiment.memoryCap = 90L * ROW_BYTES;
        RankControl impatient = new RankControl() {
            @Override
            public void waiting() {
                throw new CancellationException("stopped");
            }
        };
        try (Trainer trainer = experiment.trainer(alone(impatient))) {
            assertThatThrownBy(trainer::run).hasMessage("stopped");
        }
    }

    @Test
    void aCapThatHoldsTooFewBatchesIsRefused() {
        Experiment experiment = experiment(103);
        experiment.memoryCap = 29L * ROW_BYTES;
        assertThatThrownBy(() -> experiment.exact(1, 1))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("takes 481 KiB, but the cap on a worker's data is 464 KiB");
    }

    private record Watched(RowSource source, BiConsumer<Long, Integer> onRead) implements RowSource {
        @Override
        public long rows() {
            return source.rows();
        }

        @Override
        public DataType type(String input) {
            return source.type(input);
        }

        @Override
        public void readInput(String input, long firstRow, int count, ByteBuffer target) {
            onRead.accept(firstRow, count);
            source.readInput(input, firstRow, count, target);
        }

        @Override
        public void readLabels(long firstRow, int count, ByteBuffer target) {
            source.readLabels(firstRow, count, target);
        }

        @Override
        public long id(long row) {
            return source.id(row);
        }
    }
}
