package io.ringfire.internal.progress;

import io.ringfire.internal.model.TrainedModel;
import java.util.Map;
import java.util.function.Supplier;

/** Follows one fit. It is called in order on a thread of its own, and training never waits for it. */
public interface FitObserver {
    /** The metrics of a step or an epoch. Both count from 1. */
    record Figures(String fitId, int epoch, long step, Map<String, Double> metrics) {}

    /** The first call. Any thread may use {@code live} to read the fit's state, also after the fit has ended. */
    default void onOpen(Supplier<RunRecord> live) {}

    /** Called before each attempt. */
    default void onStart(RunRecord run) {}

    default void onStep(Figures step) {}

    default void onEpoch(Figures epoch) {}

    default void onEnd(TrainedModel model, RunRecord run) {}

    default void onFailure(String fitId, Throwable failure) {}

    /** Names the observer in warnings. */
    default String name() {
        return getClass().getSimpleName();
    }

    /** Whether it runs a user's code, whose failures are logged with a stack trace. */
    default boolean runsUserCode() {
        return false;
    }
}
