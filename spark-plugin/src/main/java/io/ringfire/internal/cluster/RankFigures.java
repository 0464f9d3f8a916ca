package io.ringfire.internal.cluster;

import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.Timing;
import java.io.Serializable;

/**
 * A rank's progress and resource use, for display.
 *
 * @param stage the part of the network that it holds, from 0; -1 for all of it
 * @param memoryBytes what it holds on its device
 * @param heapBytes the most heap that its JVM was seen to use
 * @param silentSeconds since it was last heard, if that is longer than usual; else 0
 * @param waitingFor the rank for which it is waiting now, or -1
 */
public record RankFigures(
        int rank,
        int stage,
        String host,
        String executor,
        String device,
        RankControl.Phase phase,
        long step,
        Timing timing,
        long memoryBytes,
        long heapBytes,
        double silentSeconds,
        int waitingFor)
        implements Serializable {
    public double waitSeconds() {
        return timing.total() - timing.compute();
    }
}
