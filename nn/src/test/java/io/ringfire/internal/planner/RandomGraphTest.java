package io.ringfire.internal.planner;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertAllAgree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.ClassSharesOp;
import io.ringfire.internal.graph.GraphJson;
import io.ringfire.internal.graph.IotaOp;
import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.PixelClassesOp;
import io.ringfire.internal.graph.SparseLinearOp;
import io.ringfire.internal.graph.TableOp;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.RandomGraphs;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Properties of the plans of seeded random networks, in fp64. */
class RandomGraphTest {
    private static final int ROWS = 5;
    private static final double STEP = 1e-6;

    @Test
    void betweenThemTheyUseEveryOp() {
        assertThat(RandomGraphs.seeds()
                        .boxed()
                        .flatMap(seed -> RandomGraphs.of(seed).nodes().stream())
                        .<Class<?>>map(node -> node.op().getClass())
                        .distinct())
                .containsExactlyInAnyOrderElementsOf(GraphJson.OPS.values().stream()
                        // No public method makes the first, and the others belong to a task, a loss or a kind of data.
                        .filter(op -> !List.of(
                                        IotaOp.class,
                                        PixelClassesOp.class,
                                        ClassSharesOp.class,
                                        TableOp.class,
                                        SparseLinearOp.class)
                                .contains(op))
                        .toList());
    }

    @ParameterizedTest
    @MethodSource("io.ringfire.internal.testing.RandomGraphs#seeds")
    void gradientsMatchFiniteDifferencesAndFusingPaddingAndRanksChangeNothing(int seed) {
        Experiment experiment = new Experiment(RandomGraphs.of(seed), ROWS, ROWS);
        Random random = new Random(seed);
        // Fresh batch norms would put zeros on a kink.
        Weights start = moved(experiment.start.weights(), direction(experiment, random), 0.1);
        experiment.start = Snapshot.startingFrom(start);
        experiment.recomputeAboveBytes = 0;
        Experiment.Outcome fused = experiment.run(() -> new ReferenceBackend(4), Precision.FP64, 2, 1);
        experiment.fused = false;
        experiment.recomputeAboveBytes = Long.MAX_VALUE;
        Experiment.Outcome plain = experiment.exact(1, 1);
        assertAgrees("loss", fused.losses(), plain.losses(), 1e-10);
        assertAllAgree("gradients", fused.gradients(), plain.gradients(), 1e-10);
        assertAllAgree("weights", fused.weights(), plain.weights(), 1e-10);

        Map<String, double[]> direction = direction(experiment, random);
        double slope = 0;
        double squares = 0;
        for (Map.Entry<String, double[]> along : direction.entrySet()) {
            double[] gradient = plain.gradients().get(along.getKey()).values();
            for (int i = 0; i < gradient.length; i++) {
                slope += gradient[i] * along.getValue()[i];
                squares += gradient[i] * gradient[i];
            }
        }
        double[] losses = DoubleStream.of(STEP, -STEP)
                .map(step -> {
                    experiment.start = Snapshot.startingFrom(moved(start, direction, step));
                    return experiment.exact(1, 1).losses()[0];
                })
                .toArray();
        assertThat((losses[0] - losses[1]) / (2 * STEP)).isCloseTo(slope, within(1e-6 * Math.sqrt(squares)));
    }

    /** A random one, among all weights that are trained. */
    private static Map<String, double[]> direction(Experiment experiment, Random random) {
        Map<String, double[]> direction = new TreeMap<>();
        experiment.graph.learning().stream()
                .flatMap(node -> experiment.graph.parameters(node).stream())
                .filter(parameter -> parameter.kind() == Parameter.Kind.WEIGHT)
                .forEach(weight -> direction.put(
                        weight.name(),
                        random.doubles(weight.shape().elements(), -1, 1).toArray()));
        return direction;
    }

    private static Weights moved(Weights weights, Map<String, double[]> direction, double step) {
        Map<String, TensorData> tensors = new HashMap<>(weights.tensors());
        direction.forEach((name, along) -> {
            double[] values = weights.get(name).values();
            tensors.put(name, TensorData.of(DataType.F64, weights.get(name).shape(), i -> values[i] + step * along[i]));
        });
        return new Weights(tensors);
    }
}
