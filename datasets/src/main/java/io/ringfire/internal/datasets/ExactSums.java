package io.ringfire.internal.datasets;

import java.math.BigInteger;

/** An exact integer sum for each channel, stored as base-2^32 digits with deferred carries. */
final class ExactSums {
    /** A digit grows by under 2^32 an addition, so this many fit in a long between two calls of {@link #carry}. */
    static final int ADDITIONS_BETWEEN_CARRIES = 1 << 30;

    private static final long DIGIT = 0xFFFF_FFFFL;

    private final int length;
    private final long[] digits;

    ExactSums(int channels, int maxShift) {
        length = maxShift / 32 + 4;
        digits = new long[Math.multiplyExact(channels, length)];
    }

    /** Adds value * 2^shift. */
    void add(int channel, long value, int shift) {
        int at = channel * length + (shift >>> 5);
        int bits = shift & 31;
        long upper = value >> (32 - bits);
        digits[at] += (value << bits) & DIGIT;
        digits[at + 1] += upper & DIGIT;
        digits[at + 2] += upper >> 32;
    }

    void carry() {
        for (int start = 0; start < digits.length; start += length) {
            for (int at = start; at < start + length - 1; at++) {
                digits[at + 1] += digits[at] >> 32;
                digits[at] &= DIGIT;
            }
        }
    }

    BigInteger get(int channel) {
        BigInteger sum = BigInteger.ZERO;
        for (int i = length - 1; i >= 0; i--) {
            sum = sum.shiftLeft(32).add(BigInteger.valueOf(digits[channel * length + i]));
        }
        return sum;
    }
}
