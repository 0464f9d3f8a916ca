package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.testing.Agreement;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TorchFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The zoo against PyTorch and stock torchvision in fp64, from fixtures that are too large to keep. */
@Tag("python")
@NeedsOneDnn
@EnabledIfEnvironmentVariable(
        named = "RINGFIRE_PYTHON",
        matches = ".+",
        disabledReason = "RINGFIRE_PYTHON does not name a Python with PyTorch")
class ZooAgreementTest {
    @TempDir
    static Path folder;

    /** Runs PyTorch once for each kind of fixture that a test asks for. */
    private static Path fixtures(String... options) throws IOException, InterruptedException {
        Path made = folder.resolve(options[0]);
        if (!Files.exists(made)) {
            TorchFixture.generate(Files.createDirectory(made), options);
        }
        return made;
    }

    static Stream<String> fullSize() {
        return Stream.of(
                "lenet",
                "resnet9",
                "resnet18-cifar",
                "resnet18",
                "resnet34",
                "resnet50",
                "mobilenetv2",
                "rawnet",
                "mlp");
    }

    @ParameterizedTest(name = "{0} on {1} ranks, channels padded to {2}")
    @CsvSource({
        "resnet18, 1, 1",
        "resnet34, 3, 1",
        "resnet50, 2, 1",
        "mobilenetv2, 2, 1",
        "two-towers, 2, 1",
        "two-towers-hidden, 1, 1",
        "two-towers-deep, 2, 1",
        "rawnet, 2, 1",
        "mlp, 3, 8"
    })
    void narrowedItAgreesOnTheReferenceAndOnTheCpu(String name, int ranks, int alignment) throws Exception {
        TorchFixture fixture = TorchFixture.narrow(fixtures("--narrow"), name);
        fixture.assertFreshWeightsSpreadAlike();
        fixture.assertReferenceAgrees(ranks, alignment);
        assertOneStepAgrees("narrowed " + name, fixture, ranks, 1);
    }

    @ParameterizedTest
    @MethodSource("fullSize")
    @Tag("long")
    void withAllItsChannelsItAgreesOnTheCpu(String name) throws Exception {
        TorchFixture fixture = TorchFixture.full(
                fixtures(Stream.concat(Stream.of("--full"), fullSize()).toArray(String[]::new)), name);
        fixture.assertFreshWeightsSpreadAlike();
        assertOneStepAgrees(name, fixture, 1, 2);
    }

    private static void assertOneStepAgrees(String name, TorchFixture fixture, int ranks, int threads) {
        Experiment.Outcome got =
                fixture.experiment().run(() -> CpuContractTest.oneDnn(threads), Precision.FP32, ranks, 1);
        System.out.printf(
                "%s against PyTorch: loss %.1e, statistics %.1e, gradients %.1e%n",
                name,
                Agreement.error(got.losses(), Arrays.copyOf(fixture.losses(), 1)),
                fixture.part("after1").tensors().isEmpty()
                        ? 0
                        : Agreement.error(got.afterOne(), fixture.part("after1")),
                Agreement.error(got.gradients(), fixture.part("gradient")));
        fixture.assertOneStepAgrees(got);
    }
}
