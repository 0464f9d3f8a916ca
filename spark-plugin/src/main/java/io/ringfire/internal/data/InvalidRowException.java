package io.ringfire.internal.data;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A fault in one row; the code that catches it adds the row's id. {@code handleInvalid} skips only these, and never a
 * mistake in the settings.
 */
public final class InvalidRowException extends RuntimeException {
    public InvalidRowException(@Nullable String message) {
        super(message, null, false, false);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
    static void check(boolean condition, String format, @Nullable Object... values) {
        if (!condition) {
            throw new InvalidRowException(String.format(Locale.ROOT, format, values));
        }
    }
}
