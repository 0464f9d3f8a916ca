package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.Agreement.assertAgrees;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.train.Scorer;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.TrainedNetwork;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import io.ringfire.nn.Recipe;
import io.ringfire.nn.Tensor;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A run of {@code bench/speednet_twin.py} in fp64, and the same run for Ringfire. */
public final class FastRuns {
    public final Experiment experiment;
    private final Weights file;

    /** "speednet" or "mixed". */
    public FastRuns(String name) {
        try (InputStream in = FastRuns.class.getResourceAsStream("/fast/" + name + ".safetensors")) {
            byte[] bytes = in.readAllBytes();
            file = Safetensors.fromBytes(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        boolean speednet = name.equals("speednet");
        Shape images = file.get("images").shape();
        experiment = new Experiment(
                Experiment.graph(speednet ? Networks.speednet(2) : mixed(), 10, 3, images.size(2), images.size(3)),
                1,
                images.size(0));
        experiment.rows = new ArrayRows(
                Map.of("image", values("images")),
                DataType.U8,
                Arrays.stream(values("labels")).mapToInt(label -> (int) label).toArray());
        part("start").requireFit(experiment.graph, "the twin's state_dict");
        experiment.start = Snapshot.startingFrom(part("start"));
        Recipe recipe = Recipe.fast();
        experiment.optimizer = speednet
                ? recipe.optimizer()
                : Optimizer.adam()
                        .withWeightDecay(0.1)
                        .withSummedLoss(true)
                        .withGroup(ParameterGroup.filters().withMuon(0.9).withRateFactor(5))
                        .withGroup(ParameterGroup.named("tall.weight")
                                .withRateFactor(5)
                                .withEpochs(3))
                        .withGroup(ParameterGroup.named("tall").withMuon(0.9));
        experiment.learningRate = speednet ? recipe.learningRate() : 0.02;
        experiment.schedule = recipe.schedule();
        experiment.objective = new Objective.Classes(recipe.labelSmoothing(), 0);
        experiment.epochs = 5;
    }

    private static Network mixed() {
        return Network.of(Tensor.input("image")
                        .apply("whiten", Layers.conv2d(12, 1, 2).whitening())
                        .apply("depthwise", Layers.conv2d(12, 3).groups(12))
                        .apply("gelu1", Layers.gelu())
                        .apply("pool", Layers.globalAvgPool())
                        .apply("flatten", Layers.flatten())
                        .apply("tall", Layers.linear(21))
                        .apply("gelu2", Layers.gelu())
                        .apply("head", Layers.linearToClasses()))
                .withTestTimeAugmentation(true, 1);
    }

    public double[] values(String name) {
        return file.get(name).values();
    }

    /** The tensors under a prefix. */
    public Weights part(String prefix) {
        return new Weights(file.tensors().keySet().stream()
                .filter(name -> name.startsWith(prefix + "/"))
                .collect(Collectors.toMap(name -> name.substring(prefix.length() + 1), file::get)));
    }

    /** How the weights that follow a gradient have moved. */
    public Weights change(Weights end) {
        Map<String, TensorData> changes =
                new HashMap<>(Agreement.change(part("start"), end).tensors());
        changes.keySet().retainAll(part("gradient").tensors().keySet());
        return new Weights(changes);
    }

    /** Scores the images with the twin's last weights, in a batch with room to spare. */
    public List<double[][]> score(Graph graph, List<String> nodes, Backend backend, Precision precision) {
        int rows = experiment.batchSize;
        try (Scorer scorer = new Scorer(
                new TrainedNetwork(graph, part("after5"), experiment.scaling),
                nodes,
                Map.of("image", DataType.U8),
                rows + 1,
                backend,
                precision)) {
            return scorer.scoreAll(Map.of("image", DataType.U8.encode(values("images"))), rows);
        }
    }

    public void assertLogitsAgree(Backend backend, Precision precision, double tolerance) {
        double[][] logits = score(experiment.graph, List.of(experiment.graph.trainedOutput()), backend, precision)
                .get(0);
        assertAgrees(
                "averaged logits",
                Arrays.stream(logits).flatMapToDouble(Arrays::stream).toArray(),
                values("logits"),
                tolerance);
    }
}
