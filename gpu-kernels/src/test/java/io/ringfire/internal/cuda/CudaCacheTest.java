package io.ringfire.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.cuda.kernel.Kernel;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Networks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the backend keeps on disk, seen from the fake. Its engine with tensor cores is one that compiles. */
@Tag("native")
class CudaCacheTest {
    private static FakeGpu fake;

    @TempDir
    Path folder;

    private final Experiment experiment = new Experiment(Experiment.graph(Networks.mlp(), 8, 8), 8, 8);

    @BeforeAll
    static void loadFake() throws Exception {
        fake = FakeGpu.load();
    }

    @AfterEach
    void everythingIsFreed() {
        fake.assertNoLeaks();
    }

    private CudaBackend open() {
        return CudaBackend.open(fake.options().withCache(folder));
    }

    private Experiment.Outcome train() {
        return experiment.run(this::open, Precision.BF16, 1, 2);
    }

    private void damageEverything() throws IOException {
        for (Path file : DiskCacheTest.files(folder)) {
            byte[] bytes = Files.readAllBytes(file);
            bytes[bytes.length - 1] ^= 1;
            Files.write(file, bytes);
        }
    }

    @Test
    void aSecondRunChoosesAndCompilesNothingAndGivesTheSameBits() throws IOException {
        Weights uncached = experiment.run(fake::open, Precision.BF16, 1, 2).weights();
        Runnable same = () -> assertThat(train().weights()).isEqualTo(uncached);
        assertThat(fake.growth("compiled plans", same)).isEqualTo(2);
        assertThat(fake.growth("compiled plans", same)).isZero();
        assertThat(fake.growth("heuristics", same)).isZero();

        damageEverything();
        assertThat(fake.growth("compiled plans", same)).isEqualTo(2);
        assertThat(fake.growth("compiled plans", same)).isZero();
        fake.with(
                "plans are not portable",
                1,
                () -> assertThat(fake.growth("compiled plans", same)).isEqualTo(2));
    }

    @Test
    void anotherDriverOrBuildOfCudnnHasEntriesOfItsOwn() {
        train();
        fake.with(
                "driver version",
                13_010,
                () -> assertThat(fake.growth("compiled plans", this::train)).isEqualTo(2));
        fake.with(
                "cuDNN's CUDA version",
                13_010,
                () -> assertThat(fake.growth("compiled plans", this::train)).isEqualTo(2));
    }

    @Test
    void aTunedRunLeavesTheNextUntunedOneAsItWas() {
        List<Long> untuned = experiment.run(fake::open, Precision.BF16, 1, 2).memory();
        experiment.tune = true;
        fake.with(
                "only the plain engine is fast",
                1,
                () -> assertThat(train().memory()).isNotEqualTo(untuned));
        experiment.tune = false;
        assertThat(train().memory()).isEqualTo(untuned);
    }

    @Test
    void aSecondChoiceAfterACompilerFailedIsNotKept() {
        Plan plan = CudaRuntimeTest.convolutions(DataType.BF16);
        fake.with("cuDNN's compiler fails", 1, () -> {
            try (CudaBackend backend = open()) {
                assertThat(backend.workspaceBytes(plan)).isLessThan(70_000);
            }
        });
        try (CudaBackend backend = open()) {
            assertThat(backend.workspaceBytes(plan)).isEqualTo(70_000);
        }
    }

    @Test
    void aCubinIsKeptForItsSourceAndCard() throws IOException {
        Nvrtc nvrtc = new Nvrtc(fake.folder, 13);
        String source = Kernel.module(List.of());
        Runnable compile = () -> nvrtc.compile(source, 90, DiskCache.open(folder));
        assertThat(fake.growth("compiled kernel sources", compile)).isEqualTo(1);
        assertThat(fake.growth("compiled kernel sources", compile)).isZero();
        assertThat(nvrtc.compile(source, 90, DiskCache.open(folder))).isEqualTo(nvrtc.compile(source, 90));
        assertThat(fake.growth("compiled kernel sources", () -> {
                    nvrtc.compile(source, 80, DiskCache.open(folder));
                    nvrtc.compile(source + "\n", 90, DiskCache.open(folder));
                }))
                .isEqualTo(2);
        damageEverything();
        assertThat(fake.growth("compiled kernel sources", compile)).isEqualTo(1);
        assertThat(nvrtc.fingerprint()).contains("fake.so " + Files.size(fake.folder.resolve("fake.so")));
    }

    @Test
    void aBackendPutsItsCubinsThere() {
        try (CudaBackend backend = open();
                Workspace workspace = new Workspace(backend, List.of())) {
            workspace.compile(CudaRuntimeTest.fill(Slice.of("value", Buffer.Lifetime.LASTING, DataType.F32, 1), 78));
        }
        assertThat(DiskCacheTest.files(folder)).hasSize(1);
    }
}
