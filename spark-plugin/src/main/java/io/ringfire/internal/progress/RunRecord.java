package io.ringfire.internal.progress;

import io.ringfire.internal.cluster.RankFigures;
import io.ringfire.internal.train.run.EpochResult;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * A fit as it stood at one moment.
 *
 * @param problem why it failed, or else empty
 * @param seconds since it began, staging and validation included
 * @param plannedEpochs 0, like {@code stepsPerEpoch}, until the workers have met
 */
public record RunRecord(
        String id,
        Map<String, String> params,
        State state,
        String problem,
        double seconds,
        int plannedEpochs,
        long stepsPerEpoch,
        long step,
        List<Curve.Point> curve,
        List<EpochResult> epochs,
        List<RankFigures> ranks)
        implements Serializable {
    /** What a fit is doing, or how it ended. */
    public enum State {
        PREPARING,
        TRAINING,
        FINISHED,
        CANCELLED,
        FAILED;

        public boolean isOver() {
            return this != PREPARING && this != TRAINING;
        }
    }

    public long plannedSteps() {
        return plannedEpochs * stepsPerEpoch;
    }
}
