package io.ringfire.internal.progress;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.cluster.RankFigures;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.StepResult;
import io.ringfire.internal.train.run.TrainingSpec;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Records a fit's history, and passes its events to all subscribers. Only the fit's thread calls it. */
public final class ProgressDispatcher implements AutoCloseable {
    private final FitListener direct;
    private final Duration patience;
    private final History history;
    private final List<ListenerQueue> queues;
    private FitListener.@Nullable Start start;
    private double secondsInSteps;
    private ThroughputMeter throughput = new ThroughputMeter();

    /** {@code patience} is the longest that {@link #close} waits for one call of an observer. */
    public ProgressDispatcher(Subscribers subscribers, Map<String, String> params, Duration patience) {
        this.patience = patience;
        direct = subscribers.direct();
        history = new History(params);
        queues = subscribers.observers().stream()
                .map(observer -> new ListenerQueue(observer, System::nanoTime))
                .toList();
        tell(observer -> observer.onOpen(history::now));
    }

    public String id() {
        return history.id();
    }

    /** {@code params} are the settings that were not known before the workers met. */
    public void starting(FitListener.Start attempt, Map<String, String> params) {
        direct.starting(attempt);
        start = attempt;
        secondsInSteps = 0;
        throughput = new ThroughputMeter();
        history.start(attempt, params);
        RunRecord run = history.now();
        tell(observer -> observer.onStart(run));
    }

    public void stepEnded(StepResult step) {
        direct.stepEnded(step);
        TrainingSpec spec = requireNonNull(start).spec();
        long stepsPerEpoch = start.stepsPerEpoch();
        double seconds = step.timing().total() - secondsInSteps;
        Curve.Point point = new Curve.Point(
                step.step(),
                1,
                step.rows(),
                step.loss() * step.rows(),
                spec.descent().learningRate()
                        * spec.descent().schedule().factor(step.step(), stepsPerEpoch, spec.epochs()),
                throughput.after(step.rows(), seconds),
                seconds);
        secondsInSteps = step.timing().total();
        history.add(point);
        FitObserver.Figures figures =
                figures((int) ((step.step() - 1) / stepsPerEpoch + 1), step.step(), Metrics.of(point));
        queues.forEach(queue -> queue.postStep(figures));
    }

    public void epochEnded(EpochResult epoch) {
        direct.epochEnded(epoch);
        history.add(epoch);
        FitObserver.Figures figures = figures(epoch.epoch(), epoch.step(), Metrics.of(epoch));
        tell(listener -> listener.onEpoch(figures));
    }

    public void ranksStand(List<RankFigures> ranks) {
        history.set(ranks);
    }

    /** Marks the fit as finished, and returns its final state. */
    public RunRecord finish(int keptEpoch) {
        history.keep(keptEpoch);
        history.end(RunRecord.State.FINISHED, "");
        return history.now();
    }

    public void succeeded(TrainedModel model, RunRecord run) {
        tell(observer -> observer.onEnd(model, run));
    }

    public void failed(Throwable failure) {
        history.end(
                failure instanceof CancellationException ? RunRecord.State.CANCELLED : RunRecord.State.FAILED,
                requireNonNullElse(failure.getMessage(), failure.toString()));
        tell(observer -> observer.onFailure(id(), failure));
    }

    /** Waits until every observer has heard how the fit ended. */
    @Override
    public void close() {
        boolean cancelled = history.now().state() == RunRecord.State.CANCELLED;
        queues.forEach(queue -> queue.close(patience, cancelled));
    }

    private FitObserver.Figures figures(int epoch, long step, Map<String, Number> columns) {
        Map<String, Double> metrics = new LinkedHashMap<>();
        columns.forEach((name, value) -> metrics.put(name, value.doubleValue()));
        metrics.keySet().removeAll(List.of("epoch", "step"));
        return new FitObserver.Figures(id(), epoch, step, Collections.unmodifiableMap(metrics));
    }

    private void tell(Consumer<FitObserver> call) {
        queues.forEach(queue -> queue.post(call));
    }
}
