package io.ringfire.internal.cpu;

/**
 * exp in fp32, to about 2e-7, in loops that Java 17 vectorises but for one look-up. With x = k log 2 + r, it is 2^k times a
 * short series in r. Results below the least normal number are 0.
 */
final class Exponential {
    private static final int LEAST_POWER = -127;
    private static final float LOWEST = -88;
    private static final float HIGHEST = 89;

    /** Adding and subtracting it rounds to a whole number. */
    private static final float ROUNDER = 0x1.8p23f;

    private static final float LOG2_E = (float) (1 / Math.log(2));

    /** log 2 in two parts, of which the first is exact when multiplied by k. */
    private static final float LOG_2_HIGH = 355f / 512;

    private static final float LOG_2_LOW = (float) (Math.log(2) - LOG_2_HIGH);

    /** Half of each power of 2, since the largest is no float. The series is doubled to match. */
    private static final float[] HALF_POWERS = new float[256];

    static {
        for (int i = 3; i < HALF_POWERS.length; i++) {
            HALF_POWERS[i] = Math.scalb(1f, i + LEAST_POWER - 1);
        }
    }

    private Exponential() {}

    static void of(float[] x, float[] result, int size, ThreadScratch threadScratch) {
        float[] powers = threadScratch.floats(0);
        float[] rest = threadScratch.floats(1);
        clamp(x, rest, size);
        round(rest, powers, size);
        reduce(rest, powers, size);
        highTerms(rest, result, size);
        lowTerms(rest, result, size);
        for (int i = 0; i < size; i++) {
            result[i] *= HALF_POWERS[((int) powers[i] - LEAST_POWER) & 0xff];
        }
    }

    private static void clamp(float[] x, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] = Math.max(LOWEST, Math.min(HIGHEST, x[i]));
        }
    }

    private static void round(float[] x, float[] powers, int size) {
        for (int i = 0; i < size; i++) {
            powers[i] = (x[i] * LOG2_E + ROUNDER) - ROUNDER;
        }
    }

    private static void reduce(float[] x, float[] powers, int size) {
        for (int i = 0; i < size; i++) {
            x[i] = x[i] - powers[i] * LOG_2_HIGH - powers[i] * LOG_2_LOW;
        }
    }

    private static void highTerms(float[] r, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] = ((r[i] * (2f / 720) + 2f / 120) * r[i] + 2f / 24) * r[i] + 2f / 6;
        }
    }

    private static void lowTerms(float[] r, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] = ((result[i] * r[i] + 1) * r[i] + 2) * r[i] + 2;
        }
    }
}
