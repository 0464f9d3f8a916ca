package io.ringfire.internal.cluster;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.cuda.CudaUnavailableException;
import io.ringfire.internal.cuda.Gpu;
import io.ringfire.internal.plan.Precision;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** The device and precision that the user asked for, and how they are met for a set of workers. */
public record DeviceRequest(String device, String precision) implements Serializable {
    public static final List<String> DEVICES = List.of("auto", "cuda", "cpu");
    public static final List<String> PRECISIONS = List.of("auto", "fp32", "bf16");

    private static final int FIRST_WITH_BF16 = 80;

    /** A device for each worker, all of one kind and precision, and for {@code auto} the reason. */
    public record Choice(List<Device> devices, String reason) {
        /** The reason, to follow a device's name. Of a missing driver it leaves the details to {@code doctor}. */
        public String note() {
            if (reason.startsWith(CudaUnavailableException.NO_DRIVER)) {
                return " (no NVIDIA driver found)";
            }
            return reason.isEmpty() ? "" : " (device 'auto': " + reason + ")";
        }
    }

    public DeviceRequest {
        require(DEVICES.contains(device), "the device must be one of %s, not '%s'", DEVICES, device);
        require(PRECISIONS.contains(precision), "the precision must be one of %s, not '%s'", PRECISIONS, precision);
        require(!device.equals("cpu") || !precision.equals("bf16"), "bf16 needs a GPU; the CPU computes in fp32");
    }

    public boolean mayUseGpu() {
        return !device.equals("cpu");
    }

    /** Gives each worker the GPU that Spark assigned it, or else the least used one that it sees. */
    public Choice choose(List<DeviceOffer> offers, boolean share) {
        if (!mayUseGpu()) {
            return onCpu(offers.size(), "");
        }
        List<Gpu> gpus = new ArrayList<>();
        for (DeviceOffer offer : offers) {

            Optional<Gpu> gpu = offer.gpus().stream()
                    .min(Comparator.comparingLong(
                            candidate -> users(gpus, candidate).count()));
            if (gpu.isEmpty()) {
                boolean everywhere =
                        offers.stream().allMatch(other -> other.whyNone().equals(offer.whyNone()));
                return withoutGpu(
                        offers,
                        (everywhere ? "" : "rank " + gpus.size() + " on " + offer.host() + ": ") + offer.whyNone());
            }
            OptionalInt other = users(gpus, gpu.get()).findFirst();
            if (other.isPresent() && !share) {
                return withoutGpu(
                        offers,
                        "ranks " + other.getAsInt() + " and " + gpus.size() + " would share "
                                + gpu.get().uuid() + " on " + offer.host()
                                + "; use fewer workers, set spark.task.resource.gpu.amount=1, or set "
                                + Settings.SHARE_GPU.key() + "=true");
            }
            gpus.add(gpu.get());
        }
        Gpu oldest = Collections.min(gpus, Comparator.comparingInt(Gpu::computeCapability));
        boolean hasBf16 = oldest.computeCapability() >= FIRST_WITH_BF16;
        require(
                hasBf16 || !precision.equals("bf16"),
                "bf16 needs an Ampere GPU or a newer one, but %s is sm_%d; use fp32",
                oldest.name(),
                oldest.computeCapability());
        Precision chosen = hasBf16 && !precision.equals("fp32") ? Precision.BF16 : Precision.FP32;
        return new Choice(
                gpus.stream().map(gpu -> new Device(gpu, chosen)).toList(),
                device.equals("auto") ? "every worker has a GPU" : "");
    }

    private static IntStream users(List<Gpu> taken, Gpu gpu) {
        return IntStream.range(0, taken.size())
                .filter(rank -> taken.get(rank).uuid().equals(gpu.uuid()));
    }

    /** Falling back would waste GPUs that Spark has set aside, so then even {@code auto} refuses. */
    private Choice withoutGpu(List<DeviceOffer> offers, String why) {
        require(device.equals("auto"), "the device 'cuda' cannot be used: %s", why);
        require(
                offers.stream().noneMatch(DeviceOffer::assigned),
                "the GPUs that Spark assigned cannot be used: %s",
                why);
        require(!precision.equals("bf16"), "bf16 needs a GPU, and none can be used: %s", why);
        return onCpu(offers.size(), why);
    }

    private static Choice onCpu(int workers, String reason) {
        return new Choice(Collections.nCopies(workers, new Device(null, Precision.FP32)), reason);
    }
}
