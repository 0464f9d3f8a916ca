package io.ringfire.internal.cuda;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Resolves Spark's GPU address to a card. It refuses an ambiguous address, since a guess could take another task's
 * card.
 */
final class GpuAddresses {
    static final String VISIBLE_DEVICES = "CUDA_VISIBLE_DEVICES";

    private GpuAddresses() {}

    /**
     * A number is the host's, as {@code nvidia-smi} counts, so it is looked up in {@code CUDA_VISIBLE_DEVICES} if that
     * lists numbers. A container that shows one card renumbers it, so there any number means that card.
     *
     * @param visible not empty
     */
    static Gpu resolve(@Nullable String given, List<Gpu> visible, @Nullable String visibleDevices) {
        if (given == null) {
            return visible.get(0);
        }
        String address = given.strip();
        List<String> listed = visibleDevices == null
                ? List.of()
                : Arrays.stream(visibleDevices.split(",", -1))
                        .map(String::strip)
                        .toList();
        List<Gpu> matches;
        if (address.regionMatches(true, 0, "GPU-", 0, 4)) {
            matches = visible.stream()
                    .filter(gpu -> gpu.uuid().regionMatches(true, 0, address, 0, address.length()))
                    .toList();
        } else if (listed.contains(address)) {
            matches = withOrdinal(visible, listed.indexOf(address));
        } else if (!isNumber(address)) {
            matches = List.of();
        } else if (listed.stream().anyMatch(GpuAddresses::isNumber)) {
            matches = visible.size() == 1 && address.equals("0") ? visible : List.of();
        } else {
            matches = visible.size() == 1 ? visible : withOrdinal(visible, Integer.parseInt(address));
        }
        if (matches.size() != 1) {
            throw new CudaUnavailableException("the GPU address '" + address
                    + "' does not name one of the GPUs that this process sees, " + visible + ", with "
                    + describe(visibleDevices) + "; give one of those UUIDs, or make the GPU visible");
        }
        return matches.get(0);
    }

    static String describe(@Nullable String visibleDevices) {
        return VISIBLE_DEVICES + (visibleDevices == null ? " unset" : "='" + visibleDevices + "'");
    }

    private static List<Gpu> withOrdinal(List<Gpu> visible, int ordinal) {
        return visible.stream().filter(gpu -> gpu.ordinal() == ordinal).toList();
    }

    private static boolean isNumber(String text) {
        return text.matches("[0-9]{1,9}");
    }
}
