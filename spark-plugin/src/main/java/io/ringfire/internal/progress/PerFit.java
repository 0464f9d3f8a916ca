package io.ringfire.internal.progress;

import io.ringfire.spark.TrainingListener;

/** A listener that hears nothing itself, but supplies an observer for each fit that it is given to. */
public interface PerFit extends TrainingListener {
    /** Runs on the fit's own thread, as it begins. */
    FitObserver forThisFit();
}
