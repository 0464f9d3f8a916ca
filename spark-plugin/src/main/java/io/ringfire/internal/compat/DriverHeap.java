package io.ringfire.internal.compat;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.weights.ByteSource;

/** Checks that the driver's heap has room before it is taken. */
public final class DriverHeap {
    /** The share of a heap that can hold lasting data under any of the JVM's collectors. */
    private static final double LASTING_SHARE = 0.66;

    private static final double GIB = 1 << 30;

    private DriverHeap() {}

    public static void require(long bytes, String what) {
        Runtime runtime = Runtime.getRuntime();
        double limit = LASTING_SHARE * runtime.maxMemory();
        if (bytes > ByteSource.CHUNK_BYTES && used() + bytes > limit) {
            System.gc();
            long used = used();
            BadInputException.require(
                    used + bytes <= limit,
                    "%s take %d MiB on the driver, whose heap has room for %d MiB; set spark.driver.memory to %dg or more (for bin/ringfire, -Xmx in RINGFIRE_JAVA_OPTS)",
                    what,
                    bytes >> 20,
                    Math.max(0, (long) limit - used) >> 20,
                    (long) Math.ceil((used + bytes) / (LASTING_SHARE - 0.06) / GIB));
        }
    }

    private static long used() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
