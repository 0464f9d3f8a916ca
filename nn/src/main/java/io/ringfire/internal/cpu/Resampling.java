package io.ringfire.internal.cpu;

/**
 * One axis of a bilinear resize. For each output coordinate it holds the two nearest source coordinates, and the weight
 * of the second.
 */
final class Resampling {
    private final int[] low;
    private final int[] high;
    private final float[] weight;

    /** Stretches {@code boxLength} coordinates from {@code boxStart} over {@code length}. {@code nearest} blends nothing. */
    Resampling(int boxStart, int boxLength, int length, boolean nearest) {
        low = new int[length];
        high = new int[length];
        weight = new float[length];
        long unit = 2L * length;
        for (int i = 0; i < length; i++) {
            long centre = Math.max(0, (2L * i + 1) * boxLength - (nearest ? 0 : length));
            low[i] = boxStart + (int) (centre / unit);
            high[i] = Math.min(low[i] + 1, boxStart + boxLength - 1);
            weight[i] = nearest ? 0 : (float) (centre % unit) / unit;
        }
    }

    /** Resizes the plane that starts at {@code from}, whose lines lie {@code pitch} apart, into one at {@code to}. */
    static void resize(
            Resampling down, Resampling across, float[] source, int from, int pitch, float[] target, int to) {
        int width = across.low.length;
        for (int y = 0; y < down.low.length; y++) {
            int upper = from + down.low[y] * pitch;
            int lower = from + down.high[y] * pitch;
            for (int x = 0; x < width; x++) {
                target[to + y * width + x] =
                        blend(across.at(source, upper, x), across.at(source, lower, x), down.weight[y]);
            }
        }
    }

    private float at(float[] source, int line, int i) {
        return blend(source[line + low[i]], source[line + high[i]], weight[i]);
    }

    private static float blend(float first, float second, float weight) {
        return weight == 0 ? first : first + weight * (second - first);
    }
}
