package io.ringfire.internal.cpu;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.reference.ReferenceBackend;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Opens the best backend that this machine's CPU can run. */
public final class CpuBackends {
    private CpuBackends() {}

    /** Loads oneDNN on first use, once for the JVM. */
    private static final class Loading {
        static final @Nullable String FAILURE = load();

        private static @Nullable String load() {
            try {
                DnnlLoader.load();
                return null;
            } catch (IOException | LinkageError e) {
                String reason = String.valueOf(e.getMessage()).strip().replaceAll("\\s+", " ");
                LoggerFactory.getLogger(CpuBackends.class)
                        .warn(
                                "oneDNN cannot load: {}. Ringfire will use plain Java loops on one core, which are far slower. {}",
                                reason,
                                DnnlLoader.NEEDS);
                return reason;
            }
        }
    }

    /**
     * The oneDNN backend on that many threads, the caller's included. Where oneDNN cannot load, it is the reference
     * backend, whose description then says why.
     */
    public static Backend open(int threads) {
        BadInputException.require(threads >= 1, "the CPU backend needs 1 thread or more, not %d", threads);
        String failure = Loading.FAILURE;
        return failure == null ? new CpuBackend(threads) : new ReferenceBackend(1, "oneDNN cannot load: " + failure);
    }

    /** The native memory that all CPU backends of this JVM hold in blocks and scratch space. */
    public static long liveNativeBytes() {
        return NativeMemory.liveBytes();
    }
}
