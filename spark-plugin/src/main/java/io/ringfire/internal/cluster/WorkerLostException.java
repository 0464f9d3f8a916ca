package io.ringfire.internal.cluster;

import org.jspecify.annotations.Nullable;

/** A rank's executor died. This is the only failure that is retried. */
public final class WorkerLostException extends RuntimeException {
    WorkerLostException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
