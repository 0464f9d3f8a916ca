package io.ringfire.internal.progress;

import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.Progress;
import io.ringfire.internal.train.run.StepResult;
import io.ringfire.internal.train.run.TrainingSpec;

/** Receives a fit's progress on the thread that runs the fit. After a retry, steps and epochs may be repeated. */
public interface FitListener {
    /** One attempt, as it is about to begin. */
    record Start(TrainingSpec spec, long rows, long stepsPerEpoch, Progress progress, DeviceRequest.Choice choice) {}

    /** Every check has passed, and no file has been written or changed yet. */
    default void starting(Start start) {}

    default void stepEnded(StepResult step) {}

    default void epochEnded(EpochResult epoch) {}
}
