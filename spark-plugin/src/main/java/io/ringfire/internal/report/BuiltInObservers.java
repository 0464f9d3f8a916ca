package io.ringfire.internal.report;

import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.progress.FitObserver;
import io.ringfire.internal.report.tracking.Tracker;
import io.ringfire.internal.report.ui.FitBoard;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/** Creates the observers that the settings turn on: TensorBoard, MLflow and the tab in Spark's UI. */
public final class BuiltInObservers {
    private BuiltInObservers() {}

    /**
     * Runs on the fit's thread before any row is staged, so a bad setting that is thrown here refuses the fit. Whatever
     * may wait, or needs closing, belongs in the observer's calls.
     */
    public static List<FitObserver> of(SparkSession spark) {
        List<FitObserver> observers = new ArrayList<>(Tracker.of(spark, Settings.of(spark)));
        FitBoard.observer(spark.sparkContext()).ifPresent(observers::add);
        return observers;
    }
}
