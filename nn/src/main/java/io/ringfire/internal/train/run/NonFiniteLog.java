package io.ringfire.internal.train.run;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.ExchangeStep;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Records the first exchange in which this rank sent a NaN or an infinity, and the first in which it received one.
 * Thread-safe.
 */
public final class NonFiniteLog {
    private static final int SAMPLES = 256;

    private final AtomicLong brought = new AtomicLong(Long.MAX_VALUE);
    private final AtomicLong got = new AtomicLong(Long.MAX_VALUE);

    void bringing(long exchange, ExchangeStep step, ByteBuffer values) {
        note(brought, exchange, step, values);
    }

    void getting(long exchange, ExchangeStep step, ByteBuffer values) {
        note(got, exchange, step, values);
    }

    /**
     * The number of the exchange to which this rank brought such a value before it had got one, or the largest long.
     * The rank with the lowest is where that value came from.
     */
    long origin() {
        return brought.get() <= got.get() ? brought.get() : Long.MAX_VALUE;
    }

    private static void note(AtomicLong first, long exchange, ExchangeStep step, ByteBuffer values) {
        DataType type = step.values().type();
        if (step.neighbour() == 0 ? looksNonFinite(values, type) : hasNonFinite(values, type)) {
            first.accumulateAndGet(exchange, Math::min);
        }
    }

    /** A NaN spreads over whole sums within a layer or two, so a sample finds it at next to no cost. */
    private static boolean looksNonFinite(ByteBuffer values, DataType type) {
        return hasNonFinite(values, type, 0, Math.max(1, values.limit() / type.bytes() / SAMPLES));
    }

    /** A message may hold just one. Adding 1 to an exponent of all ones carries into the sign's place. */
    public static boolean hasNonFinite(ByteBuffer values, DataType type) {
        long exponents = switch (type) {
            case BF16 -> 0x7f80_7f80_7f80_7f80L;
            case F32 -> 0x7f80_0000_7f80_0000L;
            default -> 0x7ff0_0000_0000_0000L;
        };
        long ones = exponents & ~(exponents << 1);
        long signs = exponents + ones;
        long carries = 0;
        int whole = values.limit() - values.limit() % Long.BYTES;
        for (int at = 0; at < whole; at += Long.BYTES) {
            carries |= (values.getLong(at) & exponents) + ones;
        }
        return (carries & signs) != 0 || hasNonFinite(values, type, whole, 1);
    }

    private static boolean hasNonFinite(ByteBuffer values, DataType type, int firstByte, int stride) {
        for (int at = firstByte; at < values.limit(); at += stride * type.bytes()) {
            if (!Double.isFinite(type.get(values, at))) {
                return true;
            }
        }
        return false;
    }
}
