package io.ringfire.internal.report.tracking;

import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.common.Threads;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.progress.FitObserver;
import io.ringfire.internal.progress.RunRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a sink up to date with a fit. It writes from its own thread, so that it makes progress during long steps, and
 * can still end the run when the fit is cancelled or the JVM exits.
 */
public final class Tracker implements FitObserver {
    private static final Logger LOG = LoggerFactory.getLogger(Tracker.class);

    /** Before Spark stops, which would make the fit fail, and before Hadoop closes its file systems. */
    private static final int EXIT_PRIORITY = 100;

    private static final Duration EXIT_WAIT = Duration.ofSeconds(5);
    private static final Duration LONGEST_BACK_OFF = Duration.ofSeconds(30);

    private interface Attempt {
        void run() throws IOException;
    }

    private final Sink sink;
    private final PendingMetrics pending = new PendingMetrics();
    private final CountDownLatch ending = new CountDownLatch(1);
    private final CountDownLatch ended = new CountDownLatch(1);
    private final Runnable atExit = this::exit;
    private volatile @Nullable Thread thread;
    private volatile @Nullable TrainedModel model;

    Tracker(Sink sink) {
        this.sink = sink;
    }

    /** Those that the settings ask for. It refuses bad settings, and reaches nothing yet. */
    public static List<FitObserver> of(SparkSession spark, Settings settings) {
        Supplier<Configuration> hadoop = () -> SparkInternals.hadoop(spark).value();
        List<FitObserver> trackers = new ArrayList<>();
        settings.get(Settings.TENSORBOARD_DIR)
                .ifPresent(dir -> trackers.add(new Tracker(new EventFiles(hadoop.get(), Folder.parse(dir)))));
        settings.get(Settings.MLFLOW_URI).ifPresent(uri -> {
            // A server that hangs is asked at most three times after the fit has ended.
            Duration patience = settings.get(Settings.LISTENER_TIMEOUT).dividedBy(4);
            SparkContext context = spark.sparkContext();
            trackers.add(new Tracker(new MlflowRun(
                    new MlflowClient(uri, System.getenv(), patience),
                    settings.get(Settings.MLFLOW_EXPERIMENT),
                    Map.of(
                            "mlflow.user", context.sparkUser(),
                            "mlflow.source.name", context.appName(),
                            "spark.app.id", context.applicationId()),
                    hadoop.get())));
        });
        return trackers;
    }

    @Override
    public String name() {
        return sink.name();
    }

    @Override
    public void onOpen(Supplier<RunRecord> live) {
        ShutdownHookManager.get().addShutdownHook(atExit, EXIT_PRIORITY);
        Thread own = new Thread(() -> run(live), "ringfire-tracker");
        own.setDaemon(true);
        thread = own;
        own.start();
    }

    @Override
    public void onEnd(TrainedModel trained, RunRecord run) {
        model = sink.takesModel() ? trained : null;
        Thread own = thread;
        if (!awaitEnd() && own != null) {
            // The fit waits no longer, so the model is given up, and the run is still ended.
            own.interrupt();
        }
    }

    @Override
    public void onFailure(String fitId, Throwable failure) {
        awaitEnd();
    }

    private boolean awaitEnd() {
        ending.countDown();
        try {
            if (thread != null) {
                ended.await();
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private void exit() {
        ending.countDown();
        Threads.awaitUninterruptibly(() -> ended.getCount() == 0, EXIT_WAIT);
    }

    private void run(Supplier<RunRecord> live) {
        try {
            follow(live);
            finish(live.get());
        } finally {
            ended.countDown();
            if (!ShutdownHookManager.get().isShutdownInProgress()) {
                ShutdownHookManager.get().removeShutdownHook(atExit);
            }
        }
    }

    /** Writes until the fit ends. An outage is told once, and is met with ever longer pauses. */
    private void follow(Supplier<RunRecord> live) {
        Duration backOff = Duration.ZERO;
        do {
            RunRecord run = live.get();
            pending.collect(run, false);
            String problem = problemOf(() -> pending.drainTo(sink, run));
            if (problem == null && !backOff.isZero()) {
                LOG.info("{} has caught up with {}", name(), run.id());
            } else if (problem != null && backOff.isZero()) {
                LOG.warn("{} cannot be written to; training goes on, and it will be tried again: {}", name(), problem);
            }
            backOff = problem == null ? Duration.ZERO : backOff.multipliedBy(2).plusSeconds(1);
            backOff = backOff.compareTo(LONGEST_BACK_OFF) < 0 ? backOff : LONGEST_BACK_OFF;
        } while (!endsWithin(sink.pause().plus(backOff)));
    }

    private boolean endsWithin(Duration pause) {
        try {
            return ending.await(pause.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            return true;
        }
    }

    private void finish(RunRecord run) {
        sink.lastWritesFollow();
        pending.collect(run, true);
        if (sink.takesModel()) {
            pending.repeatKeptEpoch(run);
        }
        TrainedModel trained = model;
        String atStake = trained == null ? "the last figures" : "the last figures or the model";
        if (orWarn(atStake, () -> pending.drainTo(sink, run)) && trained != null) {
            orWarn("the model", () -> sink.write(trained));
        }
        // An interrupt is meant for those writes alone.
        Thread.interrupted();
        orWarn(
                "the end",
                () -> sink.end(
                        run.state().isOver() ? run.state() : RunRecord.State.CANCELLED,
                        run.state().isOver() ? run.problem() : "the driver was told to exit"));
    }

    private boolean orWarn(String what, Attempt attempt) {
        String problem = problemOf(attempt);
        if (problem != null) {
            LOG.warn("{} did not get {} of this fit: {}", name(), what, problem);
        }
        return problem == null;
    }

    private static @Nullable String problemOf(Attempt attempt) {
        try {
            attempt.run();
            return null;
        } catch (IOException | RuntimeException | LinkageError | org.apache.hadoop.fs.FSError e) {
            // The errors are a file system's missing jar, and a full disk.
            return requireNonNullElse(e.getMessage(), e.toString()).replaceAll("\\s+", " ");
        }
    }
}
