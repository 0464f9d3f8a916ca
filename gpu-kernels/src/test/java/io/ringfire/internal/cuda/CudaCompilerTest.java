package io.ringfire.internal.cuda;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ringfire.internal.cuda.kernel.Kernel;
import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.testing.GeneralCases;
import io.ringfire.internal.testing.TorchFixture;
import io.ringfire.internal.testing.TorchMethods;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real NVRTC, which needs no card. */
@Tag("native")
class CudaCompilerTest {
    private static Nvrtc nvrtc;

    @BeforeAll
    static void loadNvrtc() {
        String folder = System.getenv("RINGFIRE_NVRTC");
        assumeTrue(folder != null, "RINGFIRE_NVRTC is not set");
        nvrtc = new Nvrtc(Path.of(folder), 13);
    }

    private static void assertCompiles(List<Kernel> kernels, int capability) {
        byte[] cubin = nvrtc.compile(Kernel.module(kernels), capability);
        String text = new String(cubin, ISO_8859_1);
        assertThat(text.substring(1, 4)).isEqualTo("ELF");
        assertThat(kernels).isNotEmpty().allMatch(kernel -> text.contains(kernel.name()));
    }

    @ParameterizedTest(name = "sm_{0} in {1}")
    @CsvSource({"75, FP32", "80, FP32", "80, BF16", "90, FP32", "90, BF16"})
    @Tag("long")
    void theCifarNetworksKernelsCompile(int capability, Precision precision) {
        assertAllCompile(
                Stream.of("lenet", "resnet9", "resnet18-cifar").flatMap(name -> Zoo.kernels(name, precision).stream()),
                capability);
    }

    /** Between them these hold every layer of the other networks. Each costs seconds, so each meets one card. */
    @ParameterizedTest(name = "{0} for sm_{1} in {2}")
    @CsvSource({
        "mobilenetv2, 80, BF16",
        "two-towers-deep, 75, FP32",
        "rawnet, 90, BF16",
        "unet, 90, BF16",
        "minilm, 90, BF16",
        "vit-base, 75, FP32"
    })
    @Tag("long")
    void theLargerNetworksKernelsCompile(String name, int capability, Precision precision) {
        assertAllCompile(Zoo.kernels(name, precision).stream(), capability);
    }

    @Test
    void theOptimizersAndLossesCompile() {
        assertAllCompile(
                TorchMethods.names().stream()
                        .map(name -> TorchFixture.method(name).experiment())
                        .flatMap(run -> Zoo.kernels(run.graph, run.spec().training(), Precision.BF16).stream()),
                90);
    }

    @Test
    @Tag("long")
    void theGeneralLayersAndLossesCompile() {
        assertAllCompile(
                GeneralCases.names().stream()
                        .map(name -> TorchFixture.general(name).experiment().spec())
                        .flatMap(spec -> Zoo.kernels(spec.graph(), spec.training(), Precision.BF16).stream()),
                90);
    }

    private static void assertAllCompile(Stream<Kernel> all, int capability) {
        List<Kernel> kernels = all.distinct().toList();
        int half = kernels.size() / 2;
        Stream.of(kernels.subList(0, half), kernels.subList(half, kernels.size()))
                .parallel()
                .forEach(part -> assertCompiles(part, capability));
    }

    @ParameterizedTest(name = "sm_{0}")
    @ValueSource(ints = {75, 90})
    void everyTemplateAndFunctionCompiles(int capability) {
        // Only plans in bf16 have attention as a step, and those need sm_80.
        List<Step> steps = CudaSourceTest.everyKindOfStep().stream()
                .filter(step -> capability >= 80 || !(step instanceof AttentionStep))
                .toList();
        assertCompiles(CudaSourceTest.kernels(steps), capability);
    }

    @Test
    void aCompilerErrorCarriesTheLog() {
        assertThatThrownBy(() -> nvrtc.compile("int x = missing_name;", 90))
                .isInstanceOf(CudaFailureException.class)
                .hasMessageContainingAll("NVRTC_ERROR_COMPILATION", "missing_name");
    }

    @Test
    void aCardThatNvrtcDoesNotKnowIsRefused() {
        assertThatCode(() -> nvrtc.requireSupport(new Gpu(0, "GPU-1", "known", 90, 1)))
                .doesNotThrowAnyException();
        assertThatThrownBy(() -> nvrtc.requireSupport(new Gpu(0, "GPU-1", "future", 990, 1)))
                .isInstanceOf(CudaUnavailableException.class)
                .hasMessageContainingAll("sm_990", "NVRTC folder")
                .hasMessageNotContaining("\n");
    }
}
