package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertAllAgree;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static io.ringfire.internal.testing.Agreement.change;
import static io.ringfire.internal.testing.Agreement.statistics;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.BatchNormOp;
import io.ringfire.internal.graph.Cuts;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Schedule;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** What PyTorch computed in fp64 for one network, as {@code bench/make_fixtures.py} recorded it. */
public final class TorchFixture {
    private static final double EXACT = 1e-8;

    private final String name;
    private final Weights file;
    private final Graph graph;

    private TorchFixture(String name, Weights file, Graph graph) {
        this.name = name;
        this.file = file;
        this.graph = graph;
    }

    /** One of the {@link TestNetworks} whose fixture the repository keeps. */
    public static TorchFixture stored(String name) {
        return new TorchFixture(name, resource(name), TestNetworks.named(name));
    }

    /** The tiny network, trained by one of the {@link TorchMethods}. */
    public static TorchFixture method(String name) {
        Weights all = resource("methods");
        Map<String, TensorData> tensors = new TreeMap<>(all.tensors());
        tensors.putAll(under(all, name).tensors());
        return new TorchFixture(name, new Weights(tensors), TorchMethods.graph(name));
    }

    /** One of the {@link GeneralCases}. */
    public static TorchFixture general(String name) {
        return new TorchFixture(name, resource("general-" + name), GeneralCases.graph(name));
    }

    /** A narrowed zoo network, from a folder that {@link #generate} filled with {@code --narrow}. */
    public static TorchFixture narrow(Path folder, String name) throws IOException {
        return new TorchFixture(name, read(folder, name), TestNetworks.narrow(name));
    }

    /** A zoo network with all its channels, from a folder that {@link #generate} filled with {@code --full}. */
    public static TorchFixture full(Path folder, String name) throws IOException {
        Weights file = read(folder, "full-" + name);
        int[] batch = under(file, "input")
                .tensors()
                .values()
                .iterator()
                .next()
                .shape()
                .toArray();
        Network network = name.equals("rawnet") ? Networks.rawnet(batch[2], 128) : Networks.named(name);
        return new TorchFixture(name, file, Experiment.graph(network, 10, Arrays.copyOfRange(batch, 1, batch.length)));
    }

    /** Runs the script with the Python in RINGFIRE_PYTHON. */
    public static void generate(Path folder, String... options) throws IOException, InterruptedException {
        Path script = Path.of(System.getProperty("ringfire.root"), "bench", "make_fixtures.py");
        Path log = folder.resolve("log");
        List<String> command =
                new ArrayList<>(List.of(System.getenv("RINGFIRE_PYTHON"), script.toString(), folder.toString()));
        command.addAll(List.of(options));
        Process python = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(python.waitFor()).as(Files.readString(log)).isZero();
        } finally {
            python.destroyForcibly();
        }
    }

    /** One of the stored tables of learning rates and crops. */
    public static double[] table(String name) {
        return resource("tables").get(name).values();
    }

    private static Weights resource(String name) {
        try (InputStream in = TorchFixture.class.getResourceAsStream("/pytorch/" + name + ".safetensors")) {
            byte[] bytes = in.readAllBytes();
            return Safetensors.fromBytes(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Weights read(Path folder, String name) throws IOException {
        Path path = folder.resolve(name + ".safetensors");
        return Safetensors.fromBytes(Files.readAllBytes(path));
    }

    /** The same run, for Ringfire. Every epoch is one step on the one batch. */
    public Experiment experiment() {
        TensorData labels = file.get("labels");
        int count = labels.shape().size(0);
        Map<String, double[]> inputs = new HashMap<>();
        Experiment experiment = new Experiment(graph, 1, count);
        for (String input : graph.inputs()) {
            inputs.put(input, file.get("input/" + input).values());
            experiment.scaling.put(input, scaling(graph.shape(input).channels()));
        }
        ArrayRows rows = new ArrayRows(
                inputs,
                file.get("input/" + graph.inputs().get(0)).type(),
                Arrays.stream(labels.values(), 0, count)
                        .mapToInt(label -> (int) label)
                        .toArray());
        rows.targets = labels.shape().rank() > 1 ? labels.values() : null;
        rows.targetType = labels.type() == DataType.U8 ? DataType.U8 : DataType.F32;
        rows.weights =
                file.tensors().containsKey("weights") ? file.get("weights").values() : null;
        experiment.rows = rows;
        part("start").requireFit(graph, "PyTorch's state_dict");
        experiment.start = Snapshot.startingFrom(part("start"));
        experiment.schedule = Schedule.oneCycle(0.25);
        experiment.objective = new Objective.Classes(0.1, 3);
        experiment.epochs = 6;
        if (TorchMethods.names().contains(name)) {
            TorchMethods.apply(name, experiment);
        } else if (GeneralCases.names().contains(name)) {
            experiment.objective = GeneralCases.objective(name);
        }
        return experiment;
    }

    static Scaling scaling(int channels) {
        return new Scaling(
                IntStream.range(0, channels).mapToObj(c -> 120.0 + 5 * (c % 3)).toList(),
                IntStream.range(0, channels).mapToObj(c -> 60.0 + 10 * (c % 3)).toList());
    }

    public double[] losses() {
        return file.get("loss").values();
    }

    /** "start", "gradient", "after1" or "end". */
    public Weights part(String prefix) {
        return under(file, prefix);
    }

    private static Weights under(Weights weights, String prefix) {
        Map<String, TensorData> tensors = new TreeMap<>();
        weights.tensors().forEach((name, tensor) -> {
            if (name.startsWith(prefix + "/")) {
                tensors.put(name.substring(prefix.length() + 1), tensor);
            }
        });
        return new Weights(tensors);
    }

    /** Runs all recorded steps on the reference in fp64, and compares tensor by tensor. */
    public void assertReferenceAgrees(int ranks, int alignment) {
        assertReferenceAgrees(experiment(), ranks, alignment);
    }

    /** The same on one replica of that many stages, cut where the planner would. */
    public void assertStagesAgree(int stages, int alignment) {
        Experiment experiment = experiment();
        Graph trained = experiment.spec().graph();
        experiment.cuts = Cuts.of(trained, stages, List.of()).cuts();
        experiment.microBatches = trained.nodes().stream().anyMatch(node -> node.op() instanceof BatchNormOp) ? 1 : 3;
        assertReferenceAgrees(experiment, stages, alignment);
    }

    private void assertReferenceAgrees(Experiment experiment, int ranks, int alignment) {
        Experiment.Outcome got =
                experiment.run(() -> new ReferenceBackend(alignment), Precision.FP64, ranks, losses().length);
        Weights want = part("end");
        assertAgrees("loss", got.losses(), losses(), EXACT);
        assertMetricsAgree(got, EXACT);
        assertThat(got.gradients().tensors().keySet())
                .isEqualTo(part("gradient").tensors().keySet());
        assertEachAgrees("gradient", got.gradients(), part("gradient"), EXACT);
        assertThat(got.weights().tensors().keySet()).isEqualTo(want.tensors().keySet());
        assertEachAgrees("change of", change(part("start"), got.weights()), change(part("start"), want), EXACT);
        statistics(want)
                .tensors()
                .forEach((key, tensor) ->
                        assertAgrees(key, got.weights().get(key).values(), tensor.values(), EXACT));
        want.tensors().keySet().stream()
                .filter(key -> key.endsWith("num_batches_tracked"))
                .forEach(key -> assertThat(got.weights().get(key)).as(key).isEqualTo(want.get(key)));
    }

    /** The limits for one step of a real network in fp32. */
    public void assertOneStepAgrees(Experiment.Outcome outcome) {
        assertAgrees("loss", Arrays.copyOf(outcome.losses(), 1), Arrays.copyOf(losses(), 1), 2e-5);
        Agreement.assertStatisticsAgree(outcome.afterOne(), part("after1"), 1e-5);
        assertAllAgree("gradients", outcome.gradients(), part("gradient"), name.equals("mobilenetv2") ? 0.1 : 0.03);
    }

    /** The limits for five steps of a smooth network in fp32. */
    public void assertFiveStepsAgree(Experiment.Outcome outcome) {
        assertMetricsAgree(outcome, 2e-5);
        Agreement.assertSmoothRunsAgree(part("start"), outcome.weights(), part("end"));
    }

    private void assertMetricsAgree(Experiment.Outcome outcome, double tolerance) {
        double[] got = outcome.end().progress().epochs().get(0).train().metrics().values().stream()
                .mapToDouble(Double::doubleValue)
                .toArray();
        assertAgrees("metrics", got, file.get("metrics").values(), tolerance);
    }

    /**
     * Constants must be equal. Two samples must lie within five standard errors of each other in mean and in mean
     * square, and large ones also in kurtosis, which is 1.8 for a uniform and 3 for a normal distribution.
     */
    public void assertFreshWeightsSpreadAlike() {
        Weights fresh = Weights.fresh(graph, 1);
        assertThat(fresh.tensors().keySet()).isEqualTo(part("fresh").tensors().keySet());
        part("fresh").tensors().forEach((key, moments) -> {
            double[] want = moments.values();
            double[] values = fresh.get(key).values();
            double mean = Arrays.stream(values).average().orElseThrow();
            double square = Arrays.stream(values).map(x -> x * x).average().orElseThrow();
            if (want[1] == 0 || want[1] == 1) {
                assertThat(values).as(key).containsOnly(want[0]);
                return;
            }
            double errors = 5 * Math.sqrt(2.0 / values.length);
            double both = (square + want[1]) / 2;
            assertThat(mean).as("the mean of " + key).isCloseTo(want[0], within(errors * Math.sqrt(both)));
            assertThat(square).as("the mean square of " + key).isCloseTo(want[1], within(errors * Math.sqrt(2) * both));
            if (values.length >= 2000) {
                double fourth =
                        Arrays.stream(values).map(x -> x * x * x * x).average().orElseThrow();
                assertThat(fourth / square / square)
                        .as("the kurtosis of " + key)
                        .isCloseTo(want[2] / want[1] / want[1], within(0.6));
            }
        });
    }
}
