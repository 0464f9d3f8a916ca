package io.ringfire.internal.progress;

import io.ringfire.internal.training.RunParams;
import io.ringfire.internal.training.FitOptions;
import io.ringfire.internal.training.Fit;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.cluster.RankFigures;
import io.ringfire.internal.compat.JobLabel;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.report.BuiltInObservers;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.StepResult;
import io.ringfire.internal.train.run.TrainingSpec;
import io.ringfire.spark.TrainingListener;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Stands between one fit and all who want to hear of it. Only the fit's thread calls it. */
public final class ProgressDispatcher implements FitListener {
    private final FitListener direct;
    private final History history;
    private final List<ListenerQueue> queues;
    private @Nullable Start start;
    private double secondsInSteps;
    private ThroughputMeter throughput = new ThroughputMeter();

    private ProgressDispatcher(FitListener direct, History history, List<TrainingListener> listeners) {
        this.direct = direct;
        this.history = history;
        queues = listeners.stream()
                .map(listener -> new ListenerQueue(listener, System::nanoTime))
                .toList();
    }

    /** Runs a fit, and returns or throws once its audience and the built-in observers have heard how it ended. */
    public static Fit.Result over(
            SparkSession spark, FitOptions options, Subscribers subscribers, Function<ProgressDispatcher, Fit.Result> fit) {
        Settings settings = Settings.of(spark);
        Duration patience = settings.get(Settings.LISTENER_TIMEOUT);
        History history = new History(RunParams.asked(options, subscribers.params()));
        ProgressDispatcher dispatcher = new ProgressDispatcher(
                subscribers.direct(),
                history,
                Stream.concat(
                                BuiltInObservers.of(spark, settings).stream(),
                                subscribers.listeners().stream()
                                        .map(listener ->
                                                listener instanceof PerFit each ? each.forThisFit() : listener))
                        .toList());
        dispatcher.tellObservers(observer -> observer.onOpen(history::now));
        try {
            Fit.Result result = JobLabel.during(spark, history.id() + " stages its rows", () -> fit.apply(dispatcher));
            dispatcher.tellObservers(observer -> observer.onModel(result.model()));
            dispatcher.tell(listener -> listener.onEnd(new RunSummary(spark, result.run())));
            return result;
        } catch (Throwable e) {
            history.end(
                    e instanceof CancellationException ? RunRecord.State.CANCELLED : RunRecord.State.FAILED,
                    requireNonNullElse(e.getMessage(), e.toString()));
            dispatcher.tell(listener -> listener.onFailure(history.id(), e));
            throw e;
        } finally {
            boolean cancelled = history.now().state() == RunRecord.State.CANCELLED;
            dispatcher.queues.forEach(queue -> queue.close(patience, cancelled));
        }
    }

    public String id() {
        return history.id();
    }

    @Override
    public void starting(Start attempt) {
        direct.starting(attempt);
        start = attempt;
        secondsInSteps = 0;
        throughput = new ThroughputMeter();
        history.start(attempt, RunParams.found(attempt));
        RunRecord run = history.now();
        tell(listener -> listener.onStart(new TrainingListener.Start(
                run.id(), run.params(), run.plannedEpochs(), run.plannedSteps(), run.step())));
    }

    @Override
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
        TrainingListener.Figures figures =
                figures((int) ((step.step() - 1) / stepsPerEpoch + 1), step.step(), RunSummary.columns(point));
        queues.forEach(queue -> queue.postStep(figures));
    }

    @Override
    public void epochEnded(EpochResult epoch) {
        direct.epochEnded(epoch);
        history.add(epoch);
        TrainingListener.Figures figures = figures(epoch.epoch(), epoch.step(), Metrics.of(epoch));
        tell(listener -> listener.onEpoch(figures));
    }

    public void ranksStand(List<RankFigures> ranks) {
        history.set(ranks);
    }

    /** The fit has its model. */
    public RunRecord finish() {
        history.end(RunRecord.State.FINISHED, "");
        return history.now();
    }

    private TrainingListener.Figures figures(int epoch, long step, Map<String, Number> columns) {
        Map<String, Double> metrics = new LinkedHashMap<>();
        columns.forEach((name, value) -> metrics.put(name, value.doubleValue()));
        metrics.keySet().removeAll(List.of("epoch", "step"));
        return new TrainingListener.Figures(id(), epoch, step, Collections.unmodifiableMap(metrics));
    }

    private void tell(Consumer<TrainingListener> call) {
        queues.forEach(queue -> queue.post(call));
    }

    private void tellObservers(Consumer<FitObserver> call) {
        tell(listener -> {
            if (listener instanceof FitObserver observer) {
                call.accept(observer);
            }
        });
    }
}
