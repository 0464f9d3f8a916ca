package io.ringfire.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.common.Resources;
import io.ringfire.internal.cuda.kernel.Kernel;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The fake's checks can fail, so passing them means something. */
@Tag("native")
class CudaFakeChecksTest {
    private static FakeGpu fake;
    private static Gpu gpu;

    @BeforeAll
    static void loadFake() throws Exception {
        fake = FakeGpu.load();
        gpu = CudaBackend.devices().get(0);
    }

    @AfterEach
    void everythingIsFreed() {
        fake.assertNoLeaks();
    }

    /** Runs 32 threads on an operand of 32 floats, which starts that many bytes into a block of 256. */
    private static void run(String body, int offset) {
        Kernel kernel = new Kernel(
                "probe",
                "extern \"C\" __global__ void __launch_bounds__(32) probe(const Operand<float, 32> a) {" + body + "}",
                1,
                32);
        try (Resources resources = new Resources()) {
            Driver driver = new Driver(gpu);
            Driver.Queue queue = resources.own(driver.new Queue());
            Driver.Code code = resources.own(
                    driver.new Code(new Nvrtc(fake.folder, 13).compile(Kernel.module(List.of(kernel)), 90)));
            queue.launch(
                    code.entry(kernel), resources.own(driver.new Block(256)).address() + offset);
            queue.await();
        }
    }

    @ParameterizedTest(name = "{0} at byte {1}: {2}")
    @CsvSource(
            delimiter = '|',
            value = {
                "a.put(threadIdx.x + 1, 0.f);|0|ILLEGAL_ADDRESS",
                "a.get(threadIdx.x - 1);|64|ILLEGAL_ADDRESS",
                "a.get(0u);|132|ILLEGAL_ADDRESS",
                "a.load<4, 1>(0u, 0u);|4|MISALIGNED_ADDRESS",
                "__shared__ float s[31]; s[threadIdx.x] = 1;|0|ILLEGAL_ADDRESS",
                "if (threadIdx.x) __syncthreads();|0|LAUNCH_FAILED",
                "if (threadIdx.x) row_sum(1);|0|LAUNCH_FAILED"
            })
    void aFaultyKernelIsCaught(String body, int offset, String error) {
        run("a.put(threadIdx.x, 0.f); __syncthreads(); a.load<4, 1>(28u, 0u);", 128);
        assertThatThrownBy(() -> run(body, offset)).hasMessageContainingAll("cuStreamSynchronize", error);
    }

    @Test
    void aCopyHappensOnlyWhenItIsAwaited() {
        Driver driver = new Driver(gpu);
        try (Driver.Queue queue = driver.new Queue();
                Driver.Block block = driver.new Block(1);
                Driver.Pinned pinned = driver.new Pinned(2)) {
            ByteBuffer host = pinned.bytes(0, 2).put(0, (byte) 1).put(1, (byte) 0);
            queue.upload(block.address(), pinned, 0, 1);
            queue.download(pinned, 1, block.address(), 1);
            host.put(0, (byte) 2);
            assertThat(host.get(1)).isZero();
            queue.await();
            assertThat(host.get(1)).isEqualTo((byte) 2);
        }
    }

    @Test
    void allocatingOrWaitingDuringACaptureFails() {
        Driver driver = new Driver(gpu);
        try (Driver.Queue queue = driver.new Queue()) {
            assertThatThrownBy(() -> queue.capture(() -> driver.new Block(1).close()))
                    .hasMessageContaining("CAPTURE_UNSUPPORTED");
            assertThatThrownBy(() -> queue.capture(queue::await)).hasMessageContaining("CAPTURE_UNSUPPORTED");
            queue.await();
        }
    }

    @Test
    void aThreadWithNoContextCannotCallAndALeakShows() {
        Driver driver = new Driver(gpu);
        try (Driver.Block unused = driver.new Block(1)) {
            assertThat(CompletableFuture.supplyAsync(
                                    () -> JCudaDriver.cuMemAlloc(new CUdeviceptr(), 1),
                                    work -> new Thread(work).start())
                            .join())
                    .isEqualTo(CUresult.CUDA_ERROR_INVALID_CONTEXT);
            assertThatThrownBy(fake::assertNoLeaks).hasMessageContaining("memory;");
        }
    }

    @Test
    void cudnnRefusesAWrongAttributeOrAnUnfinishedDescriptor() {
        Driver driver = new Driver(gpu);
        driver.makeCurrent();
        Cudnn cudnn = new Cudnn(Cudnn.load(fake.folder), gpu);
        try (Cudnn.Descriptor tensor = cudnn.new Descriptor(17);
                Cudnn.Descriptor forward = cudnn.new Descriptor(10)) {
            assertThatThrownBy(() -> tensor.set(901, Cudnn.INT64, 0)).hasMessageContaining("BAD_PARAM");
            assertThatThrownBy(() -> forward.set(704, tensor)).hasMessageContaining("other->finished");
            assertThat(tensor.refusal()).isPresent();
        }
    }
}
