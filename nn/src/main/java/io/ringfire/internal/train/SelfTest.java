package io.ringfire.internal.train;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.train.data.RandomRows;
import io.ringfire.internal.train.data.TrainingData;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.FaultyRankException;
import io.ringfire.internal.train.run.NonFiniteException;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.train.run.TrainingSpec;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Tensor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** Known-answer tests that a rank runs before it trusts its device and its links. */
public final class SelfTest {
    private static final int ROWS = 8;
    private static final int LINK_FLOATS = 1 << 16;

    /** A whole step, so looser than the limits for one kernel; a faulty device is off by far more. */
    private static final Map<Precision, Double> TOLERANCE =
            Map.of(Precision.FP64, 1e-8, Precision.FP32, 1e-4, Precision.BF16, 5e-2);

    private SelfTest() {}

    /** Runs one training step of a small network, and returns its gradients' error against the reference. */
    public static double checkDevice(Backend backend, Precision precision, int rank) {
        double[] want = gradients(new ReferenceBackend(), Precision.FP64);
        double error;
        try {
            double[] got = gradients(backend, precision);
            double difference = IntStream.range(0, want.length)
                    .mapToDouble(i -> (got[i] - want[i]) * (got[i] - want[i]))
                    .sum();
            error = Math.sqrt(
                    difference / Arrays.stream(want).map(value -> value * value).sum());
        } catch (NonFiniteException e) {
            error = Double.NaN;
        }
        double limit = requireNonNull(TOLERANCE.get(precision));
        if (!(error <= limit)) {
            throw new FaultyRankException(
                    rank,
                    String.format(
                            Locale.ROOT,
                            "%s failed its known-answer test in %s: the error is %.2g and the limit %.2g. Suspect its hardware, driver or libraries",
                            backend.description(),
                            precision,
                            error,
                            limit));
        }
        return error;
    }

    private static double[] gradients(Backend backend, Precision precision) {
        Network network = Network.of(Tensor.input("image", 3, 8, 8)
                .apply(
                        "",
                        Layers.sequential(
                                Layers.conv2d(16, 3).padding(1).bias(false),
                                Layers.batchNorm(),
                                Layers.gelu(),
                                Layers.avgPool2d(2),
                                Layers.flatten(),
                                Layers.linear(8))));
        Graph graph = Internals.graph(network);
        TrainingSpec spec =
                TrainingSpec.plain(graph, Optimizer.sgd(), Augmentation.none(), TrainingSpec.Batching.of(ROWS), 1);
        try (Trainer trainer = new Trainer(
                spec,
                new TrainingData(new RandomRows(graph, ROWS), Map.of()),
                Snapshot.startingFrom(Weights.fresh(graph, 0)),
                new RankContext(backend, precision, Collectives.ALONE, RankControl.NONE))) {
            trainer.run();
            return trainer.gradients().tensors().values().stream()
                    .flatMapToDouble(tensor -> Arrays.stream(tensor.values()))
                    .toArray();
        }
    }

    /** Sums a pattern, whose total is exact in fp32, over each channel. */
    public static void checkLinks(Collectives collectives) {
        int ranks = collectives.size();
        for (ExchangeStep.Channel channel :
                List.of(ExchangeStep.Channel.BUCKETS, ExchangeStep.Channel.STATISTICS, ExchangeStep.Channel.CONTROL)) {
            ByteBuffer values = DataType.F32.encode(IntStream.range(0, LINK_FLOATS)
                    .mapToDouble(i -> i % 251 + collectives.rank())
                    .toArray());
            collectives.allReduce(channel, values, DataType.F32, "link test");
            double[] sums = DataType.F32.decode(values.clear());
            for (int i = 0; i < LINK_FLOATS; i++) {
                double want = (double) ranks * (i % 251) + ranks * (ranks - 1) / 2.0;
                if (sums[i] != want) {
                    throw new FaultyRankException(
                            collectives.rank(),
                            "the links of rank " + collectives.rank() + " failed their known-answer test: a sum is "
                                    + sums[i] + " instead of " + want);
                }
            }
        }
    }
}
