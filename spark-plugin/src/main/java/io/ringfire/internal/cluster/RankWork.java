package io.ringfire.internal.cluster;

import java.io.Serializable;

/** What each rank does once it has its device and its ring. */
public interface RankWork extends Serializable {
    /** What the driver should get goes through {@link RankSession#sendResult}. */
    void run(RankSession session);

    /** The part of the network that a rank holds, from 0; or -1 for all of it. */
    default int stageOf(int rank) {
        return -1;
    }
}
