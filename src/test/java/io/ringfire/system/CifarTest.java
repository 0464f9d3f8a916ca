package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real CIFAR, on the CPU. */
@Tag("cifar")
@Tag("long")
class CifarTest {
    @Test
    void lenetReachesPyTorchsAccuracyOnTwoWorkers() throws Exception {
        JsonNode summary = Command.ringfireAtFullSpeed(
                        "train",
                        "--data",
                        Build.tool("RINGFIRE_CIFAR10"),
                        "--model",
                        "lenet",
                        "--recipe",
                        "plain",
                        "--epochs",
                        2,
                        "--batch-size",
                        64,
                        "--learning-rate",
                        0.01,
                        "--workers",
                        2,
                        "--device",
                        "cpu")
                .run()
                .json();
        System.out.println(summary);
        assertThat(Stream.of("rows", "steps", "workers")
                        .map(field -> summary.get(field).asInt()))
                .containsExactly(50_000, 1564, 2);
        assertThat(summary.get("test_accuracy").asDouble()).isBetween(0.45, 0.65);
    }

    @Test
    void cifar100TrainsOnItsFineLabelsWithTwoExecutors(@TempDir Path scratch) throws Exception {
        JsonNode summary = Command.ringfire(
                        "train",
                        "--data",
                        Build.tool("RINGFIRE_SHARED_DATA").resolve("cifar-100-sample"),
                        "--epochs",
                        30,
                        "--recipe",
                        "plain",
                        "--optimizer",
                        "adam",
                        "--learning-rate",
                        0.003,
                        "--scaling",
                        "standard",
                        "--workers",
                        2,
                        "--device",
                        "cpu",
                        "--master",
                        "local-cluster[2,1,1024]",
                        "--conf",
                        "spark.ui.enabled=false",
                        "--out",
                        scratch)
                .run()
                .json();
        assertThat(summary.get("rows").asInt()).isEqualTo(300);
        // Three rows a class can be learnt by heart, but teach little about the test rows. Chance is 0.01.
        assertThat(summary.get("train_accuracy").asDouble()).isGreaterThan(0.5);
        assertThat(summary.get("train_loss").asDouble()).isLessThan(Math.log(100) / 2);
        assertThat(scratch.resolve("model.json")).content().contains("\"aquarium_fish\"", "\"units\": 100");
    }
}
