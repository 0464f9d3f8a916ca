package io.ringfire.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.cuda.Gpu;
import io.ringfire.internal.plan.Precision;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeviceRequestTest {
    private static final Gpu A = new Gpu(0, "GPU-a", "H100", 90, 1L << 36);
    private static final Gpu B = new Gpu(1, "GPU-b", "H100", 90, 1L << 36);
    private static final Gpu OLD = new Gpu(0, "GPU-old", "T4", 75, 1L << 34);
    private static final DeviceOffer NONE = new DeviceOffer("bare", List.of(), false, "there is no driver");

    private static DeviceOffer seeing(Gpu... gpus) {
        return new DeviceOffer("node", List.of(gpus), false, "");
    }

    private static DeviceRequest.Choice choose(String device, String precision, DeviceOffer... offers) {
        return new DeviceRequest(device, precision).choose(List.of(offers), false);
    }

    @Test
    void workersOnOneHostGetDifferentGpusInBf16() {
        assertThat(choose("auto", "auto", seeing(A, B), seeing(A, B)).devices())
                .containsExactly(new Device(A, Precision.BF16), new Device(B, Precision.BF16));
    }

    @Test
    void oneOldGpuPutsAllInFp32() {
        assertThat(choose("cuda", "auto", seeing(A), seeing(OLD)).devices())
                .extracting(Device::precision)
                .containsOnly(Precision.FP32);
        assertThatThrownBy(() -> choose("cuda", "bf16", seeing(A), seeing(OLD))).hasMessageContaining("T4 is sm_75");
    }

    @Test
    void twoRanksShareAGpuOnlyWhenAsked() {
        assertThatThrownBy(() -> choose("cuda", "auto", seeing(A), seeing(A)))
                .hasMessageContainingAll("ranks 0 and 1 would share GPU-a", "spark.ringfire.gpu.share");
        assertThat(new DeviceRequest("cuda", "fp32")
                        .choose(List.of(seeing(A), seeing(A)), true)
                        .devices())
                .containsOnly(new Device(A, Precision.FP32));
    }

    @Test
    void autoPutsAllOnTheCpuIfOneHasNoGpuAndSaysWhy() {
        DeviceRequest.Choice choice = choose("auto", "auto", seeing(A), NONE);
        assertThat(choice.devices()).hasSize(2).containsOnly(new Device(null, Precision.FP32));
        assertThat(choice.reason()).isEqualTo("rank 1 on bare: there is no driver");
    }

    @Test
    void autoNeverLeavesAssignedGpusIdle() {
        assertThatThrownBy(() -> choose("auto", "auto", new DeviceOffer("node", List.of(), true, "cuDNN is missing")))
                .hasMessage("the GPUs that Spark assigned cannot be used: cuDNN is missing");
    }
}
