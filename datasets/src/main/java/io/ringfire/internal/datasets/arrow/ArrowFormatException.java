package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.DataException;
import java.time.DateTimeException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A fault in a file. The caller that knows the file's name rethrows it as a {@link DataException}. */
final class ArrowFormatException extends RuntimeException {
    ArrowFormatException(String message) {
        super(message);
    }

    static ArrowFormatException damaged(String what) {
        return new ArrowFormatException("it is damaged: " + what + "; restore it");
    }

    /** Returns a declared size that lies between zero and what is available. */
    static long within(String what, long size, long available) {
        if (size < 0 || size > available) {
            throw new ArrowFormatException("it is truncated or damaged: %s is %s, outside 0 to %s; restore it"
                    .formatted(what, size, available));
        }
        return size;
    }

    /** Returns a declared size that respects one of {@link ArrowLimits}. */
    static int limited(String what, long size, int limit) {
        if (size < 0 || size > limit) {
            throw new ArrowFormatException(
                    "%s is %s, outside the limit of %s; restore the file, or write it in smaller pieces"
                            .formatted(what, size, limit));
        }
        return (int) size;
    }

    /** Does some reading. FlatBuffers reports a bad offset as an index out of bounds or an illegal argument. */
    static <T> T at(Supplier<String> place, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (DataException e) {
            throw e;
        } catch (ArrowFormatException e) {
            throw new DataException("cannot read " + place.get() + ": " + e.getMessage(), e);
        } catch (IndexOutOfBoundsException | IllegalArgumentException | ArithmeticException | DateTimeException e) {
            throw new DataException("cannot read " + place.get() + ": it is damaged (" + e + "); restore it", e);
        }
    }

    static <T> T present(String what, @Nullable T value) {
        if (value == null) {
            throw damaged(what + " is missing");
        }
        return value;
    }
}
