package io.ringfire.internal.backend;

import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * One rank's handle on a device. Calls queue work in order, and the work may run after the call returns. Only one
 * thread at a time may use a backend and the objects it returns, except for {@link Program.Transfer}. Close its
 * programs and memory before closing it.
 */
public interface Backend extends AutoCloseable {
    /** "cuda", "cpu" or "reference". */
    String kind();

    /** The hardware and libraries, in a line for people. */
    String description();

    /** The precisions that it runs, its default first. */
    List<Precision> precisions();

    /** The multiple to which plans of that precision should pad their channels. */
    int channelAlignment(Precision precision);

    /** How much more can be allocated, as far as the backend can tell. */
    long availableBytes();

    /** Zeroed memory that starts on a multiple of {@link Arena#ALIGNMENT}. */
    Memory allocate(long bytes);

    /** The {@link Program#workspaceBytes} that compiling a plan would take, or 0 if the backend cannot tell before. */
    default long workspaceBytes(Plan plan) {
        return 0;
    }

    /**
     * Times the engines that the device has for a plan's convolutions, and names the fastest for each. A key stands for
     * a convolution's shapes, the hardware and the libraries; those that are known are not timed.
     */
    default Map<Long, String> tune(Plan plan, Set<Long> known, Runnable onProgress) {
        return Map.of();
    }

    /** Plans that are compiled from now on use those of {@link #tune}'s choices that are for this device. */
    default void useEngines(Map<Long, String> engines) {}

    /** Prepares a plan to run on the given memory, without changing its lasting buffers. */
    Program compile(Plan plan, Function<Slice, Location> locations);

    /** Waits for all queued work. */
    void synchronize();

    @Override
    void close();
}
