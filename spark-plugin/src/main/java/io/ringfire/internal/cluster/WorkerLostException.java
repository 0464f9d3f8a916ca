package io.ringfire.internal.cluster;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A rank died, went silent or lost its link. These are the only failures that are retried. */
public final class WorkerLostException extends JobFailedException {
    private final @Nullable String silentExecutor;

    WorkerLostException(String report, @Nullable String silentExecutor, @Nullable Throwable cause) {
        super(report, cause);
        this.silentExecutor = silentExecutor;
    }

    /** The report's first line, to be used inside a sentence. */
    public String reason() {
        return String.valueOf(getMessage()).lines().findFirst().orElse("").replace(FailureAnalyzer.STOPPED, "");
    }

    /** An executor that Spark still takes for alive, and that a retry must avoid. */
    public Optional<String> silentExecutor() {
        return Optional.ofNullable(silentExecutor);
    }
}
