package io.ringfire.spark;

import io.ringfire.internal.cluster.JobFailedException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Converts a fit's failure to the public exception once, so that listeners get the object that {@code fit} throws. */
final class PublicFailure {
    private @Nullable TrainingException converted;

    synchronized TrainingException of(JobFailedException failure) {
        if (converted == null) {
            converted = new TrainingException(String.valueOf(failure.getMessage()), failure.getCause());
            converted.setStackTrace(failure.getStackTrace());
            Arrays.stream(failure.getSuppressed()).forEach(converted::addSuppressed);
        }
        return converted;
    }
}
