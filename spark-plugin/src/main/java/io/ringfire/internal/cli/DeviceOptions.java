package io.ringfire.internal.cli;

import io.ringfire.internal.cluster.DeviceRequest;
import picocli.CommandLine.Option;

/** The flags that say where to compute. */
final class DeviceOptions {
    @Option(
            names = "--device",
            paramLabel = "auto|cuda|cpu",
            description = "Where to compute. The default, auto, takes GPUs if every worker can have one.")
    private String device = "auto";

    @Option(
            names = "--precision",
            paramLabel = "fp32|bf16",
            description = "The number type. The default is bf16 on GPUs that have it, else fp32.")
    private String precision = "auto";

    DeviceRequest request() {
        return new DeviceRequest(device, precision);
    }
}
