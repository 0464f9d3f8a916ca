package io.ringfire.internal.ring;

/** The ranks of one collective: those of a ring that are a multiple of {@code stride} away from {@code rank}. */
record RankGroup(int rank, int ranks, int stride) {
    RankGroup {
        if (stride < 1 || ranks % stride != 0) {
            throw new IllegalArgumentException("A stride of " + stride + " does not divide the " + ranks + " ranks");
        }
    }

    int size() {
        return ranks / stride;
    }

    /** The rank that many places on, or back. */
    int ahead(int places) {
        return Math.floorMod(rank + places * stride, ranks);
    }

    /** That rank's place, counted from the circle's lowest rank. */
    int place(int places) {
        return ahead(places) / stride;
    }
}
