package io.ringfire.internal.ring;

/**
 * The ranks that take part in one collective: those whose distance from {@code rank} is a multiple of {@code stride}.
 */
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

    /** That rank's place, counted from the group's lowest rank. */
    int place(int places) {
        return ahead(places) / stride;
    }
}
