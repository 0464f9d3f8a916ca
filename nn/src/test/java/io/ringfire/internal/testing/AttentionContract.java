package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.StepByStep.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Attention;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Attention as one step, which only plans in bf16 have. */
public interface AttentionContract extends BackendUnderTest {
    @ParameterizedTest(name = "{0} queries, {1} keys, {2} wide, causal {3}, masked {4}, dropout {5}")
    @CsvSource({
        "64, 64, 32, false, false, 0",
        "70, 133, 16, false, true, 0.25",
        "83, 83, 48, true, true, 0",
        "1, 19, 64, false, false, 0.1",
        "35, 35, 128, true, false, 0"
    })
    default void attentionAndItsGradientsAgree(
            int queries, int keys, int width, boolean causal, boolean masked, double dropped) {
        assumeTrue(precisions().contains(Precision.BF16), "the backend has no bf16");
        stepByStep(steps -> {
            AttentionStep.Geometry sizes = new AttentionStep.Geometry(2, 2, queries, keys, width, causal);
            // The first row hides every third key from the first on, and the second row hides all.
            double[] mask = IntStream.range(0, 2 * keys)
                    .mapToDouble(i -> i < keys ? i % 3 : 0)
                    .toArray();
            Slice picks = steps.given(
                    "picks",
                    DataType.I32,
                    new Random(1)
                            .ints(2 * GatherStep.PICK_FIELDS)
                            .asDoubleStream()
                            .toArray());
            AttentionStep forward = forward(
                    steps,
                    sizes,
                    masked ? steps.given("mask", DataType.F32, mask) : null,
                    dropped > 0 ? new AttentionStep.Dropout(dropped, 7, 4096, picks) : null);
            AttentionStep.Inputs gradients = new AttentionStep.Inputs(
                    result("dq", DataType.BF16, 4L * queries * width),
                    result("dk", DataType.BF16, 4L * keys * width),
                    result("dv", DataType.BF16, 4L * keys * width));
            Slice dy = steps.random("dy", DataType.BF16, forward.output().elements());
            steps.check(List.of(forward, forward.backward("backward", new AttentionStep.Gradients(dy, gradients))));
            forward.writes()
                    .forEach(
                            slice -> assertThat(Arrays.stream(steps.get(slice))).allMatch(Double::isFinite));
        });
    }

    @Test
    default void attentionPassesOnTheNanOfOneKey() {
        assumeTrue(precisions().contains(Precision.BF16), "the backend has no bf16");
        stepByStep(steps -> {
            AttentionStep step = forward(steps, new AttentionStep.Geometry(2, 2, 3, 20, 16, false), null, null);
            steps.put(step.inputs().keys().part(0, 1), Double.NaN);
            steps.check(List.of(step));
            assertThat(Arrays.stream(steps.get(step.output())).filter(Double::isNaN))
                    .hasSize(3 * 16);
        });
    }

    @ParameterizedTest(name = "causal {0}")
    @ValueSource(booleans = {false, true})
    default void attentionAsOneStepAgreesWithItsPrimitivesInFp64(boolean causal) {
        assumeTrue(precisions().contains(Precision.BF16), "the backend has no bf16");
        Experiment experiment = experiment(16, causal);
        Weights got = experiment.run(this::open, Precision.BF16, 2, 1).gradients();
        Weights want = experiment.exact(1, 1).gradients();
        for (String layer : List.of("embedding", "attention.q_proj", "attention.k_proj", "attention.v_proj")) {
            String name = layer + ".weight";
            Agreement.assertAgrees(name, got.get(name).values(), want.get(name).values(), 2e-2);
        }
    }

    /** Two heads with dropout, over rows in which every fifth token is hidden. */
    static Experiment experiment(int width, boolean causal) {
        Tensor ids = Tensor.ids("tokens");
        Attention attention = Layers.attention(2 * width, 2).dropout(0.3).mask(ids);
        Network network = Network.of(ids.apply("embedding", Layers.embedding(5, 8))
                .apply("attention", causal ? attention.causal() : attention)
                .apply("flatten", Layers.flatten())
                .apply("head", Layers.linearToClasses()));
        Experiment experiment = new Experiment(Experiment.graph(network, 3, 18), 4, 4);
        double[] tokens = IntStream.range(0, 4 * 18).mapToDouble(i -> i % 5).toArray();
        experiment.rows = new ArrayRows(Map.of("tokens", tokens), DataType.F32, new int[] {1, 2, 0, 1});
        return experiment;
    }

    private static AttentionStep forward(
            StepByStep steps, AttentionStep.Geometry sizes, Slice mask, AttentionStep.Dropout dropout) {
        long token = (long) sizes.rows() * sizes.heads() * sizes.width();
        return new AttentionStep(
                "attention",
                sizes,
                new AttentionStep.Inputs(
                        steps.random("queries", DataType.BF16, token * sizes.queries()),
                        steps.random("keys", DataType.BF16, token * sizes.keys()),
                        steps.random("values", DataType.BF16, token * sizes.keys())),
                mask,
                dropout,
                result("output", DataType.BF16, token * sizes.queries()),
                result("totals", DataType.F32, token / sizes.width() * sizes.queries()),
                null);
    }
}
