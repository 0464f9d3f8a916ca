package io.ringfire.spark;

import io.ringfire.internal.cluster.JobFailedException;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.progress.FitObserver;
import io.ringfire.internal.progress.RunRecord;
import org.apache.spark.sql.SparkSession;

/** Passes one fit's events to a user's listener, in the types of the public API. */
record ListenerAdapter(TrainingListener listener, SparkSession spark, PublicFailure failure) implements FitObserver {
    @Override
    public void onStart(RunRecord run) {
        listener.onStart(new TrainingListener.Start(
                run.id(), run.params(), run.plannedEpochs(), run.plannedSteps(), run.step()));
    }

    @Override
    public void onStep(Figures step) {
        listener.onStep(convert(step));
    }

    @Override
    public void onEpoch(Figures epoch) {
        listener.onEpoch(convert(epoch));
    }

    @Override
    public void onEnd(TrainedModel model, RunRecord run) {
        listener.onEnd(new RunSummary(spark, run));
    }

    @Override
    public void onFailure(String fitId, Throwable cause) {
        listener.onFailure(fitId, cause instanceof JobFailedException failed ? failure.of(failed) : cause);
    }

    @Override
    public String name() {
        return "The listener " + listener.getClass().getName();
    }

    @Override
    public boolean runsUserCode() {
        return true;
    }

    private static TrainingListener.Figures convert(Figures figures) {
        return new TrainingListener.Figures(figures.fitId(), figures.epoch(), figures.step(), figures.metrics());
    }
}
