package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.internal.testing.Agreement;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Networks;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stock torchvision's networks at full size, both ways, from the bytes of image files to probabilities. */
@Tag("python")
@Tag("long")
class TorchvisionTest {
    /** As fp32 rounds over fifty layers. Shifting the crop by one pixel would cost over a hundred times this. */
    private static final double TOLERANCE = 1e-4;

    @TempDir
    static Path folder;

    private static SparkSession spark;
    private static Dataset<Row> photos;
    private static JsonNode theirs;

    @BeforeAll
    static void start() throws Exception {
        theirs = peer("make");
        spark = Sessions.builder("local[2]").getOrCreate();
        photos = spark.read().format("ringfire").load(folder + "/photos");
    }

    @AfterAll
    static void stop() {
        if (spark != null) {
            spark.stop();
        }
    }

    private static JsonNode peer(String command) throws Exception {
        return Command.of(
                        Build.tool("RINGFIRE_PYTHON"),
                        Build.ROOT.resolve("src/test/python/torchvision_peer.py"),
                        command,
                        folder)
                .run()
                .json();
    }

    private static double[] numbers(JsonNode list) {
        return StreamSupport.stream(list.spliterator(), false)
                .mapToDouble(JsonNode::asDouble)
                .toArray();
    }

    private static NetworkClassifier classifier(String name) {
        return new NetworkClassifier()
                .setNetwork(Networks.named(name.replace("_", "")))
                .setInitialWeights(folder + "/" + name + ".safetensors")
                .setFeaturesCol("image")
                .setImageNetPreprocessing()
                .setDevice("cpu");
    }

    private static double[] probabilities(NetworkClassificationModel model) {
        return Pictures.probabilities(
                model.setDevice("cpu").setScoringBatchSize(4).transform(photos.coalesce(1)));
    }

    private static void assertAgrees(String name, double[] got, JsonNode peer) {
        double[] want = numbers(peer.get(name));
        int classes = want.length / 4;
        assertThat(IntStream.range(0, classes)
                        .mapToDouble(i -> Math.abs(want[i] / want[classes + i] - 1))
                        .max()
                        .orElseThrow())
                .as("how far two photos' probabilities differ")
                .isGreaterThan(100 * TOLERANCE);
        Agreement.assertAgrees(name, got, want, TOLERANCE);
    }

    @ParameterizedTest
    @CsvSource({"resnet18, 256", "resnet34, 256", "resnet50, 232", "mobilenet_v2, 256"})
    void torchvisionsWeightsGiveItsProbabilities(String name, int resizeSize) {
        NetworkClassifier classifier = classifier(name).setImageNetPreprocessing(resizeSize, 224);
        assertAgrees(
                name,
                probabilities(classifier
                        .setNetwork(classifier.getNetwork().withClasses(1000))
                        .importModel(spark)),
                theirs);
    }

    @Test
    void weightsTunedHereLoadStrictlyAndGiveTheSameProbabilities() throws Exception {
        Map<String, double[]> ours = new TreeMap<>();
        Map.of("resnet18", "layer1", "mobilenet_v2", "features.1")
                .forEach((name, frozen) -> ours.put(name, tune(name, frozen)));
        JsonNode peer = peer("score");
        ours.forEach((name, got) -> assertAgrees(name, got, peer));
    }

    private static double[] tune(String name, String frozen) {
        NetworkClassifier classifier = classifier(name);
        Dataset<Row> rows = photos.selectExpr("image", "label", "explode(array(false, true)) as held_out");
        NetworkClassificationModel model = classifier
                .setNetwork(classifier.getNetwork().freeze(frozen))
                .setNewHead(true)
                .setValidationIndicatorCol("held_out")
                .setBatchSize(4)
                .setMaxIter(1)
                .setLearningRate(1e-3)
                .setNumWorkers(2)
                .fit(rows);
        Path saved = folder.resolve(name);
        org.assertj.core.api.Assertions.assertThatNoException().isThrownBy(() -> {
            model.write().save(saved.toString());
            Weights before =
                    Safetensors.fromBytes(java.nio.file.Files.readAllBytes(folder.resolve(name + ".safetensors")));
            Samples.weights(saved).tensors().forEach((key, tensor) -> {
                // Any filter that is not frozen moves. A shift that only feeds another batch norm has no gradient.
                boolean isFrozen = key.startsWith(frozen + ".");
                if (isFrozen || tensor.shape().rank() == 4) {
                    assertThat(Arrays.equals(tensor.values(), before.get(key).values()))
                            .as("%s is kept", key)
                            .isEqualTo(isFrozen);
                }
            });
            // The head is new, so it is compared with the fresh one of a fit whose rate is too small to move it.
            Weights fresh = Samples.weights(
                    classifier.copy(ParamMap.empty()).setLearningRate(1e-30).fit(rows), folder);
            String head = name.equals("resnet18") ? "fc" : "classifier.1";
            for (String key : List.of(head + ".weight", head + ".bias")) {
                assertThat(Agreement.error(
                                Samples.weights(saved).get(key).values(),
                                fresh.get(key).values()))
                        .as("how far %s has moved", key)
                        .isGreaterThan(1e-4);
            }
        });
        double[] scored = probabilities(NetworkClassificationModel.load(saved.toString()));
        // Validation cuts the centre on the device, and scoring on the host. The photos' classes are 0, 0, 1 and 2.
        Agreement.assertAgrees(
                "the validation loss",
                model.history("validation_loss"),
                new double[] {-Math.log(scored[0] * scored[3] * scored[7] * scored[11]) / 4},
                2e-5);
        return scored;
    }
}
