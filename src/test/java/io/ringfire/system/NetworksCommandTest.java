package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.internal.access.Internals;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Regression, fine-tuning and summaries on the command line. Each command costs a JVM. */
@Tag("cluster")
class NetworksCommandTest {
    @TempDir
    Path scratch;

    @Test
    void aTableIsRegressedStoppedEarlyAndPredicted() throws Exception {
        Path table = scratch.resolve("table");
        try (SparkSession spark = Sessions.builder("local[1]").getOrCreate()) {
            spark.range(200)
                    .selectExpr(
                            "sin(id) as a",
                            "cos(3 * id) as b",
                            "id % 4 = 0 as held_out",
                            "1 + id % 2 as trust",
                            "1000 + 100 * sin(id) * if(id % 4 = 0, 0.5, 1) as price")
                    .write()
                    .parquet(table.toString());
        }
        JsonNode trained = Command.ringfire(
                        "train",
                        "--task",
                        "regression",
                        "--data",
                        table,
                        "--assemble",
                        "a,b",
                        "--weight-col",
                        "trust",
                        "--validation-col",
                        "held_out",
                        "--loss",
                        "huber",
                        "--optimizer",
                        "adamw",
                        "--learning-rate",
                        2e-4,
                        "--batch-size",
                        25,
                        "--patience",
                        2,
                        "--epochs",
                        50,
                        "--workers",
                        2,
                        "--device",
                        "cpu",
                        "--out",
                        scratch.resolve("run"))
                .run()
                .json();
        assertThat(trained.get("model").asText()).isEqualTo("mlp");
        assertThat(trained.get("epochs").asInt())
                .isEqualTo(trained.get("best_epoch").asInt() + 2);

        Path csv = scratch.resolve("prices.csv");
        JsonNode scored = Command.ringfire(
                        "predict",
                        "--model",
                        scratch.resolve("run"),
                        "--data",
                        table,
                        "--assemble",
                        "a,b",
                        "--label-col",
                        "price",
                        "--out",
                        csv,
                        "--device",
                        "cpu")
                .run()
                .json();
        List<String> lines = Files.readAllLines(csv);
        assertThat(lines).hasSize(201).first().isEqualTo("id,prediction");
        double[] errors = IntStream.range(0, 200)
                .mapToDouble(id -> Math.abs(Double.parseDouble(lines.get(id + 1).split(",", -1)[1])
                        - 1000
                        - 100 * Math.sin(id) * (id % 4 == 0 ? 0.5 : 1)))
                .toArray();
        assertThat(scored.get("mae").asDouble())
                .isCloseTo(Arrays.stream(errors).average().orElseThrow(), within(1e-3));
        assertThat(trained.get("validation_mae").asDouble())
                .isLessThan(10)
                .isCloseTo(
                        IntStream.range(0, 50)
                                .mapToDouble(i -> errors[4 * i])
                                .average()
                                .orElseThrow(),
                        within(1e-3));
    }

    @Test
    void weightsAreImportedWarmStartedAndReadAsEmbeddings() throws Exception {
        Network network = Networks.resnet(18, 2);
        Path json = Files.writeString(scratch.resolve("net.json"), network.toJson());
        Weights weights = Weights.fresh(
                Internals.graph(network.withInput("image", 3, 28, 28).withClasses(12)), 5);
        Path file = Files.write(scratch.resolve("w.safetensors"), Safetensors.toBytes(weights));
        Path data = Samples.cifarFile(scratch.resolve("data.bin"), 20);
        Command.ringfire(
                        "import",
                        "--model",
                        json,
                        "--weights",
                        file,
                        "--labels",
                        "x,y,truck,ship,horse,frog,dog,deer,cat,bird,automobile,airplane",
                        "--imagenet",
                        "--input-shape",
                        "3,32,32",
                        "--crop-size",
                        28,
                        "--out",
                        scratch.resolve("imported"))
                .run()
                .json();

        Command.Result tuned = Command.ringfire(
                        "train",
                        "--initial-model",
                        scratch.resolve("imported"),
                        "--freeze",
                        "conv1,layer1",
                        "--data",
                        data,
                        "--resized-crop",
                        0.5,
                        "--epochs",
                        1,
                        "--top-k",
                        3,
                        "--device",
                        "cpu",
                        "--out",
                        scratch.resolve("run"))
                .run();
        assertThat(tuned.json().has("train_top3_accuracy")).isTrue();
        assertThat(tuned.err()).contains("10 of its 12 classes are kept by name, and 0 are new");
        assertThat(Samples.weights(scratch.resolve("run")).get("conv1.weight")).isEqualTo(weights.get("conv1.weight"));
        assertThat(scratch.resolve("run/model.json")).content().contains("\"croppedFrom\"", "123.675");

        Path csv = scratch.resolve("embeddings.csv");
        Command.ringfire(
                        "predict",
                        "--model",
                        scratch.resolve("run"),
                        "--data",
                        data,
                        "--output-layer",
                        "flatten",
                        "--out",
                        csv,
                        "--device",
                        "cpu")
                .run()
                .json();
        assertThat(Files.readAllLines(csv))
                .hasSize(21)
                .allMatch(line -> line.split(",", -1).length == 17)
                .first()
                .asString()
                .startsWith("id,flatten_0,flatten_1,");
    }

    @Test
    void aSummaryCountsTorchvisionsParameters() throws Exception {
        Command.Result result = Command.ringfire(
                        "summary",
                        "--model",
                        "resnet18",
                        "--input-shape",
                        "3,224,224",
                        "--classes",
                        1000,
                        "--freeze",
                        "conv1")
                .run();
        assertThat(result.out()).containsPattern("layer4.1.conv2 +conv2d +\\[512, 7, 7] +2,359,296");
        assertThat(Stream.of("parameters", "frozen_parameters")
                        .map(result.json()::get)
                        .map(JsonNode::asInt))
                .containsExactly(11_689_512, 9408);
    }

    static Stream<Arguments> brokenNetworks() {
        return Stream.concat(
                Samples.brokenNetworks(),
                Stream.of(Arguments.of(
                        "\"inputs\":[\"flatten\"]",
                        "\"inputs\":[\"features\"]",
                        "layer 'hidden.0' cannot take [3, 32, 32]")));
    }

    /** No Spark could start on that master, so the refusal comes first. */
    @ParameterizedTest(name = "{2}")
    @MethodSource("brokenNetworks")
    void aBrokenNetworkIsRefusedByItsLayer(String good, String bad, String message) throws Exception {
        Path json = Files.writeString(
                scratch.resolve("net.json"),
                Networks.mlp(4).toJson().replaceAll("\\s", "").replace(good, bad));
        Command.ringfire("train", "--model", json, "--master", "nowhere").run().assertRefused(message);
    }
}
