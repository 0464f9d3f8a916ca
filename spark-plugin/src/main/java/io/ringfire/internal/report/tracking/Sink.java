package io.ringfire.internal.report.tracking;

import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.progress.RunRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A destination for one fit's tracking data. One thread calls it, and may call it again after a failure. */
interface Sink {
    /** The most scalars in one write, which with the params fit a batch of MLflow's. */
    int MAX_SCALARS = 900;

    /** Names it in the log. */
    String name();

    /** The time to leave between writes. */
    Duration pause();

    /** Makes those scalars, and the run's params, visible to readers. */
    void write(RunRecord run, List<Scalar> scalars) throws IOException;

    /** The fit has ended, so a write that fails from now on is not made again. */
    default void lastWritesFollow() {}

    default boolean takesModel() {
        return false;
    }

    default void write(TrainedModel model) throws IOException {}

    /** Comes last, even if all else has failed. */
    void end(RunRecord.State state, String problem) throws IOException;
}
