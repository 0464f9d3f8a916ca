package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;

/**
 * Divides a domain into boxes that fit the cache, numbered in a dense tensor's order. A box spans several coordinates
 * of an axis only if it covers all inner axes completely. Each box is therefore contiguous in a dense tensor, and a box
 * at the edge is a prefix of a full one.
 *
 * @param box the size of a full box
 */
record CacheTiling(Domain domain, Domain box) {
    static final int CAPACITY = 2048;

    /** A box: its first point, and its size. */
    record Tile(int n, int h, int w, int c, Domain shape, int size) {}

    static CacheTiling of(Domain domain) {
        int c = extent(domain.c(), 1);
        int w = extent(domain.w(), domain.c());
        int h = extent(domain.h(), (long) domain.w() * domain.c());
        int n = extent(domain.n(), domain.points() / domain.n());
        return new CacheTiling(domain, new Domain(n, h, w, c));
    }

    /** A multiple of 4 or 2 where possible, so that all boxes meet the usual pooling windows in the same way. */
    private static int extent(int length, long inner) {
        int fit = (int) (CAPACITY / inner);
        return fit >= length ? length : Math.max(1, fit >= 4 ? fit & -4 : fit & -2);
    }

    /** With boxes that start on every multiple of that many rows. */
    CacheTiling alignedTo(int rows) {
        int n = box.n();
        while (rows % n != 0) {
            n--;
        }
        return new CacheTiling(domain, new Domain(n, box.h(), box.w(), box.c()));
    }

    static int divideUp(int length, int extent) {
        return (length - 1) / extent + 1;
    }

    /** The number of boxes along the channels. */
    int channelBlocks() {
        return divideUp(domain.c(), box.c());
    }

    /** The number of boxes along the rows. */
    int rowBlocks() {
        return divideUp(domain.n(), box.n());
    }

    int tilesPerRowBlock() {
        return divideUp(domain.h(), box.h()) * divideUp(domain.w(), box.w()) * channelBlocks();
    }

    int count() {
        return Math.multiplyExact(rowBlocks(), tilesPerRowBlock());
    }

    Tile tile(int number) {
        int across = divideUp(domain.w(), box.w());
        int down = divideUp(domain.h(), box.h());
        int blocks = channelBlocks();
        int c = number % blocks * box.c();
        int w = number / blocks % across * box.w();
        int h = number / blocks / across % down * box.h();
        int n = number / blocks / across / down * box.n();
        Domain shape = new Domain(
                Math.min(box.n(), domain.n() - n),
                Math.min(box.h(), domain.h() - h),
                Math.min(box.w(), domain.w() - w),
                Math.min(box.c(), domain.c() - c));
        return new Tile(n, h, w, c, shape, (int) shape.points());
    }
}
