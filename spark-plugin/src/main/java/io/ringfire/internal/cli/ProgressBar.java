package io.ringfire.internal.cli;

import io.ringfire.internal.progress.FitListener;
import io.ringfire.internal.train.run.StepResult;
import java.util.Locale;

/** Shows training's loss, speed and time left. */
final class ProgressBar {
    /** The weight of one step in the running means. */
    private static final double SMOOTHING = 0.05;

    /** The first steps are slow, and would give a wild guess at the time left. */
    private static final int WARM_UP_STEPS = 50;

    private static final double WARM_UP_SECONDS = 2;

    private final FitListener.Start start;
    private double loss;
    private double stepSeconds;
    private double stepRows;
    private double total;
    private long seen;

    ProgressBar(FitListener.Start start) {
        this.start = start;
    }

    void show(StepResult step) {
        double weight = Math.max(SMOOTHING, 1.0 / ++seen);
        loss += weight * (step.loss() - loss);
        stepRows += weight * (step.rows() - stepRows);
        stepSeconds += weight * (step.timing().total() - total - stepSeconds);
        total = step.timing().total();
        if (seen < WARM_UP_STEPS && total < WARM_UP_SECONDS) {
            return;
        }
        long steps = start.stepsPerEpoch() * start.spec().epochs();
        Console.progress((double) step.step() / steps, () -> {
            long left = Math.round((steps - step.step()) * stepSeconds);
            return String.format(
                    Locale.ROOT,
                    "epoch %d/%d  loss %.4f  %,.0f rows/s  %d:%02d left",
                    (step.step() - 1) / start.stepsPerEpoch() + 1,
                    start.spec().epochs(),
                    loss,
                    stepRows / stepSeconds,
                    left / 60,
                    left % 60);
        });
    }
}
