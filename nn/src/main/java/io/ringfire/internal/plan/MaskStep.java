package io.ringfire.internal.plan;

import java.util.List;

/**
 * Draws dropout's mask: dense, channels-last and U8, with 1 where an element is kept. The draw depends only on the
 * slot's {@link GatherStep#KEY}, the salt, and the element's
 * {@link #place}. So the mask is the same on every backend, however a batch is split. Padding channels, from
 * {@code channels} up, are 0.
 *
 * @param dropped the chance that an element is dropped
 * @param salt tells apart the masks of one slot
 */
public record MaskStep(
        String label,
        Domain domain,
        int channels,
        double dropped,
        int salt,
        Numbering numbering,
        Slice picks,
        Slice mask)
        implements Step {
    /** What one move along each axis adds to an element's place in its row. */
    public record Numbering(int h, int w, int c) {}

    public int place(int h, int w, int c) {
        return h * numbering.h() + w * numbering.w() + c * numbering.c();
    }

    /** An element is kept if its {@link #draw} is at least this. */
    public int threshold() {
        return threshold(dropped);
    }

    public static int threshold(double dropped) {
        return (int) Math.round(dropped * (1 << 24));
    }

    /** What the draws of a slot with that key start from. */
    public static int seed(int key, int salt) {
        return mix(key ^ salt);
    }

    /** 24 random bits for a place in a row. */
    public static int draw(int seed, int place) {
        return mix(seed + spread(place)) >>> 8;
    }

    /** It is linear, so the parts of a place can be spread apart. */
    public static int spread(int place) {
        return place * 0x9E3779B9;
    }

    /** MurmurHash3's finaliser. */
    public static int mix(int bits) {
        int x = (bits ^ (bits >>> 16)) * 0x85EBCA6B;
        x = (x ^ (x >>> 13)) * 0xC2B2AE35;
        return x ^ (x >>> 16);
    }

    @Override
    public List<Slice> reads() {
        return List.of(picks);
    }

    @Override
    public List<Slice> writes() {
        return List.of(mask);
    }
}
