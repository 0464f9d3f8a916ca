package io.ringfire.internal.cpu;

import java.util.Arrays;

/**
 * GELU and its slope in fp32, to about 1e-6, from additions, products and one division: Java 17 vectorises neither
 * {@code exp} nor the bit tricks that usually replace it. The normal tail is formula 26.2.17 of Abramowitz and Stegun.
 */
final class Gelu {
    /** Beyond this, the density is below 1e-17. */
    private static final float FAR = 9;

    private static final float DENSITY_AT_ZERO = (float) (1 / Math.sqrt(2 * Math.PI));
    private static final float TAIL_SCALE = 0.2316419f;

    /** Polynomials with no constant term, highest power first. */
    private static final float[] TAIL = {1.3302745f, -1.8212559f, 1.7814779f, -0.35656378f, 0.31938154f};

    private static final float[] EXPM1 = {1f / 5040, 1f / 720, 1f / 120, 1f / 24, 1f / 6, 1f / 2, 1};

    private Gelu() {}

    static void value(float[] x, float[] result, int size, ThreadScratch threadScratch) {
        float[] distance = threadScratch.floats(1);
        float[] density = threadScratch.floats(2);
        tail(x, distance, density, result, size, threadScratch.floats(0));
        for (int i = 0; i < size; i++) {
            result[i] *= density[i] * distance[i];
        }
        positivePartLess(x, result, size);
    }

    static void slope(float[] x, float[] result, int size, ThreadScratch threadScratch) {
        float[] distance = threadScratch.floats(1);
        float[] density = threadScratch.floats(2);
        tail(x, distance, density, result, size, threadScratch.floats(0));
        for (int i = 0; i < size; i++) {
            result[i] = (result[i] - distance[i]) * density[i];
        }
        mirror(x, result, size);
    }

    /** Finds |x|, the density there, and the ratio of the tail to that density. */
    private static void tail(float[] x, float[] distance, float[] density, float[] ratio, int size, float[] argument) {
        clamp(x, distance, size);
        exponent(distance, argument, size);
        polynomial(EXPM1, argument, density, size);
        raise(density, size);
        shrink(distance, argument, size);
        polynomial(TAIL, argument, ratio, size);
    }

    private static void clamp(float[] x, float[] distance, int size) {
        for (int i = 0; i < size; i++) {
            distance[i] = Math.min(Math.abs(x[i]), FAR);
        }
    }

    /** A 32nd of the density's exponent, which is small enough for a short series. */
    private static void exponent(float[] distance, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] = distance[i] * distance[i] * (-1f / 64);
        }
    }

    /** From e to the density (1 + e)^32. The first squarings leave the 1 out, or it would swallow e's low bits. */
    private static void raise(float[] values, int size) {
        for (int i = 0; i < size; i++) {
            float e = values[i];
            e *= 2 + e;
            e *= 2 + e;
            e *= 2 + e;
            e += 1;
            e *= e;
            values[i] = e * e * DENSITY_AT_ZERO;
        }
    }

    private static void shrink(float[] distance, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] = 1 / (1 + TAIL_SCALE * distance[i]);
        }
    }

    private static void polynomial(float[] coefficients, float[] x, float[] result, int size) {
        Arrays.fill(result, 0, size, 0);
        for (float coefficient : coefficients) {
            hornerStep(coefficient, x, result, size);
        }
    }

    private static void hornerStep(float coefficient, float[] x, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] = (result[i] + coefficient) * x[i];
        }
    }

    private static void positivePartLess(float[] x, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            float half = 0.5f * x[i];
            result[i] = half + Math.abs(half) - result[i];
        }
    }

    /** The slope at x is 1 less that at -x. At an infinity it is NaN, as in the reference. */
    private static void mirror(float[] x, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] += FloatTiles.step(x[i]) * (1 - 2 * result[i]) + 0 * x[i];
        }
    }
}
