package io.ringfire.internal.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.testing.ThreadRanks;
import io.ringfire.internal.train.run.NonFiniteException;
import io.ringfire.internal.train.run.NonFiniteException.Origin;
import io.ringfire.internal.train.run.NonFiniteLog;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A NaN crosses cuts in both directions, and is still named where it first appeared. */
class StageFaultTest {
    private final Graph graph = TestNetworks.narrow("lenet");
    private final Experiment experiment = new Experiment(graph, 24, 12);

    /** On two replicas of three stages; every rank must reach the same verdict. */
    private NonFiniteException fault(IntFunction<Backend> backends) {
        experiment.microBatches = 3;
        experiment.epochs = 3;
        experiment.cuts = List.of("pool1", "relu3");
        List<NonFiniteException> verdicts = ThreadRanks.run(6, collectives -> {
            try (Trainer trainer = experiment.trainer(new RankContext(
                    backends.apply(collectives.rank()), Precision.FP32, collectives, RankControl.NONE))) {
                return catchThrowableOfType(NonFiniteException.class, trainer::run);
            }
        });
        assertThat(verdicts)
                .extracting(Throwable::getMessage)
                .containsOnly(verdicts.get(0).getMessage());
        return verdicts.get(0);
    }

    @Test
    void aBadRowIsNamedWithTheStageThatReadIt() {
        ArrayRows rows = ArrayRows.random(graph, DataType.F32, 24, 1);
        rows.values("image")[21 * graph.shape("image").elements() + 17] = Double.NaN;
        experiment.rows = rows;
        assertThat(fault(rank -> new ReferenceBackend()))
                .hasMessageContainingAll("input 'image'", "the row with id 1021, on rank 3");
    }

    @Test
    void anOverflowIsNamedWithItsLayerAndNotWithTheGradientsThatItSpoils() {
        Map<String, TensorData> tensors =
                new LinkedHashMap<>(experiment.start.weights().tensors());
        for (String name : List.of("conv2.weight", "fc1.weight")) {
            tensors.put(name, TensorData.of(DataType.F32, tensors.get(name).shape(), i -> 1e25));
        }
        experiment.start = Snapshot.startingFrom(new Weights(tensors));
        assertThat(fault(rank -> new ReferenceBackend()))
                .hasMessageContainingAll("forward pass of layer 'fc1', on rank 1", "diverged");
    }

    @ParameterizedTest
    @CsvSource({"0, conv1", "4, conv2", "2, fc3", "5, fc2 backward", "3, conv1 backward"})
    void aDeviceThatErrsOnceIsBlamedAndNotItsNeighbours(int flaky, String step) {
        NonFiniteException fault =
                fault(rank -> rank == flaky ? new FlakyBackend(step, 2, Double.NaN) : new ReferenceBackend());
        assertThat(fault.origin()).isEqualTo(Origin.DEVICE);
        assertThat(fault.rank()).isEqualTo(flaky);
    }

    @ParameterizedTest
    @EnumSource(names = {"BF16", "F32", "F64"})
    void oneNonFiniteValueIsFoundAnywhereInAMessage(DataType type) {
        double[] values = {-3e38, 3e38, 0, -1, 1e-30, 2, 3};
        assertThat(NonFiniteLog.hasNonFinite(type.encode(values), type)).isFalse();
        for (int at = 0; at < values.length; at++) {
            double[] spoiled = values.clone();
            spoiled[at] = at % 2 == 0 ? Double.NaN : Double.NEGATIVE_INFINITY;
            assertThat(NonFiniteLog.hasNonFinite(type.encode(spoiled), type)).isTrue();
        }
    }
}
