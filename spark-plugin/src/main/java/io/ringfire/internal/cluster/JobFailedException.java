package io.ringfire.internal.cluster;

import org.jspecify.annotations.Nullable;

/** A job of ranks could not finish. The public API rethrows it as a {@code TrainingException}. */
public class JobFailedException extends RuntimeException {
    public JobFailedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
