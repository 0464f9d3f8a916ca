package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.testing.Agreement;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A model that the command line wrote, opened by stock PyTorch. */
@Tag("python")
class PyTorchTest {
    @Test
    void resnet9sWeightsLoadStrictlyAndGiveTheSameProbabilities(@TempDir Path scratch) throws Exception {
        assertPyTorchAgrees("resnet9", scratch);
    }

    @Test
    @Tag("long")
    void soDoResnet18s(@TempDir Path scratch) throws Exception {
        assertPyTorchAgrees("resnet18-cifar", scratch);
    }

    private static void assertPyTorchAgrees(String model, Path scratch) throws Exception {
        Path python = Build.tool("RINGFIRE_PYTHON");
        Path data = Samples.cifarFile(scratch.resolve("data.bin"), 12);
        Path run = scratch.resolve("run");
        Path csv = scratch.resolve("predictions.csv");
        Command.ringfire(
                        "train",
                        "--data",
                        data,
                        "--model",
                        model,
                        "--recipe",
                        "one-cycle",
                        "--epochs",
                        2,
                        "--batch-size",
                        5,
                        "--learning-rate",
                        0.002,
                        "--out",
                        run,
                        "--device",
                        "cpu")
                .run()
                .json();
        Command.ringfire("predict", "--model", run, "--data", data, "--out", csv, "--device", "cpu")
                .run()
                .json();

        var torch = Command.of(python, Build.resource("score_with_pytorch.py"), model, run, data)
                .with("PYTHONPATH", Build.ROOT.resolve("bench"))
                .run()
                .json();
        double[] want = java.util.stream.StreamSupport.stream(
                        torch.get("probabilities").spliterator(), false)
                .mapToDouble(value -> value.asDouble())
                .toArray();
        double[] got = Files.readAllLines(csv).stream()
                .skip(1)
                .flatMapToDouble(
                        line -> Arrays.stream(line.split(",", -1)).skip(3).mapToDouble(Double::parseDouble))
                .toArray();
        Agreement.assertAgrees("probabilities", got, want, 1e-5);
        assertThat(torch.get("batches_tracked").asInt()).isEqualTo(6);
    }
}
