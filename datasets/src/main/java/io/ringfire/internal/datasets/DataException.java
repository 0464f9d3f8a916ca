package io.ringfire.internal.datasets;

import org.jspecify.annotations.Nullable;

/** Bad input. The message is one line that gives the place, the values and the remedy. */
public final class DataException extends IllegalArgumentException {
    public DataException(String message) {
        this(message, null);
    }

    public DataException(String message, @Nullable Throwable cause) {
        super(message.replaceAll("\\s*\\R\\s*", " "), cause);
    }
}
