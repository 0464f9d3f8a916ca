package io.ringfire.internal.cluster;

import org.jspecify.annotations.Nullable;

/** An executor died under a rank. It is the one failure after which another attempt makes sense. */
public final class WorkerLostException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    WorkerLostException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
