package io.ringfire.internal.common;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A mistake in what the user gave. Its message stands alone, and trying again cannot help. */
public final class BadInputException extends IllegalArgumentException {
    public BadInputException(String message) {
        super(message);
    }

    public BadInputException(String message, Throwable cause) {
        super(message, cause);
    }

    /** Throws unless the condition holds. The message is built only on failure. */
    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
    public static void require(boolean condition, String format, @Nullable Object... values) {
        if (!condition) {
            throw new BadInputException(String.format(Locale.ROOT, format, values));
        }
    }
}
