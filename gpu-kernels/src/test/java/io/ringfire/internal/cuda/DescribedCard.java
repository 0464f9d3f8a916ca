package io.ringfire.internal.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.plan.Precision;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Cards as cuDNN is told of them when there is no device. It then builds their plans, but cannot run them. */
enum DescribedCard {
    H200("NVIDIA H200", 90, 132, 143_156, 227, 60, 1980, 3201),
    A100("NVIDIA A100-SXM4-40GB", 80, 108, 40_442, 163, 40, 1410, 1215),
    T4("Tesla T4", 75, 40, 14_917, 64, 4, 1590, 5001);

    private static final int DEVICEPROP = 38;
    private static final int DEVICEPROP_JSON_REPRESENTATION = 2702;
    private static final int ENGINEHEUR_DEVICEPROP = 204;
    private static final int EXECUTION_PLAN_DEVICEPROP = 407;
    private static final int ENGINE_DEVICEPROP = 1307;

    private final String name;
    private final int capability;
    private final int processors;
    private final long memoryMib;
    private final int sharedKib;
    private final int cacheMib;
    private final int clockMhz;
    private final int memoryClockMhz;

    DescribedCard(
            String name,
            int capability,
            int processors,
            long memoryMib,
            int sharedKib,
            int cacheMib,
            int clockMhz,
            int memoryClockMhz) {
        this.name = name;
        this.capability = capability;
        this.processors = processors;
        this.memoryMib = memoryMib;
        this.sharedKib = sharedKib;
        this.cacheMib = cacheMib;
        this.clockMhz = clockMhz;
        this.memoryClockMhz = memoryClockMhz;
    }

    Gpu gpu() {
        return new Gpu(0, "GPU-described", name, capability, memoryMib << 20);
    }

    List<Precision> precisions() {
        return isTuring() ? List.of(Precision.FP32) : List.of(Precision.BF16, Precision.FP32);
    }

    private boolean isTuring() {
        return capability < 80;
    }

    /** It works until the owner is closed, and any number of threads may share it. */
    Cudnn.Target target(Cudnn cudnn, Resources owner) {
        Cudnn.Descriptor device = owner.own(cudnn.new Descriptor(DEVICEPROP))
                .setText(DEVICEPROP_JSON_REPRESENTATION, (Json.write(properties()) + '\0').getBytes(UTF_8))
                .finish();
        return (role, descriptor) -> switch (role) {
            case GRAPH -> descriptor;
            case HEURISTICS -> descriptor.set(ENGINEHEUR_DEVICEPROP, device);
            case ENGINE -> descriptor.set(ENGINE_DEVICEPROP, device);
            case PLAN -> descriptor.set(EXECUTION_PLAN_DEVICEPROP, device);
        };
    }

    /** The fields that cuDNN itself writes for a device. */
    private Map<String, Object> properties() {
        Map<String, Object> fields = new HashMap<>();
        fields.put("deviceName", name);
        fields.put("deviceVer", 10 * capability);
        fields.put("driverVer", 13_000);
        fields.put("cudaDeviceId", 0);
        fields.put("pciDeviceId", 0);
        fields.put("isTccDriver", 0);
        fields.put("supportCoopLaunch", 1);
        fields.put("multiProcessorCount", processors);
        fields.put("warpSize", 32);
        fields.put("maxSharedMemoryPerBlock", 48 << 10);
        fields.put("maxSharedMemoryPerBlockOptin", sharedKib << 10);
        fields.put("reservedSharedMemoryPerBlock", isTuring() ? 0 : 1024);
        fields.put("maxRegistersPerSM", 65_536);
        fields.put("regsPerBlock", 65_536);
        fields.put("maxCtasPerSM", isTuring() ? 16 : 32);
        fields.put("maxThreadsPerBlock", 1024);
        fields.put("maxThreadsPerSM", isTuring() ? 1024 : 2048);
        fields.put("maxGridSize", List.of(Integer.MAX_VALUE, 65_535, 65_535));
        fields.put("maxBlockSize", List.of(1024, 1024, 64));
        fields.put("totalGlobalMem", memoryMib << 20);
        fields.put("l2CacheSize", cacheMib << 20);
        fields.put("smClockRateKHz", 1000 * clockMhz);
        fields.put("memClockRateKHz", 1000 * memoryClockMhz);
        return fields;
    }
}
