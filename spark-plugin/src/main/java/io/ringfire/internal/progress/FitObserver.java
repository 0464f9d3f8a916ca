package io.ringfire.internal.progress;

import io.ringfire.internal.model.TrainedModel;
import io.ringfire.spark.TrainingListener;
import java.util.function.Supplier;

/** One of Ringfire's own listeners, which hears more than a user's. Every call comes on the listener's thread. */
public interface FitObserver extends TrainingListener {
    /** Comes first. {@code live} gives the fit as it stands, on any thread, and also after its end. */
    default void onOpen(Supplier<RunRecord> live) {}

    /** Comes just before {@link #onEnd}. */
    default void onModel(TrainedModel model) {}

    /** Names it in warnings. */
    default String name() {
        return getClass().getSimpleName();
    }
}
