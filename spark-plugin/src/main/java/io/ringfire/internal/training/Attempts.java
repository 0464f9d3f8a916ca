package io.ringfire.internal.training;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.cluster.Cluster;
import io.ringfire.internal.cluster.Device;
import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.cluster.Job;
import io.ringfire.internal.cluster.JobFailedException;
import io.ringfire.internal.cluster.JobListener;
import io.ringfire.internal.cluster.RankFigures;
import io.ringfire.internal.cluster.WorkerLostException;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.compat.JobLabel;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.model.Checkpoints;
import io.ringfire.internal.progress.FitListener;
import io.ringfire.internal.progress.Metrics;
import io.ringfire.internal.progress.ProgressDispatcher;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.Progress;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.train.run.StepResult;
import io.ringfire.internal.train.run.Timing;
import io.ringfire.internal.weights.Weights;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Launches a run, and after each lost executor launches it again from its last checkpoint. */
final class Attempts {
    private static final Logger LOG = LoggerFactory.getLogger(Attempts.class);

    /** What the successful attempt gave. {@code seconds} is its time as rank 0 measured it. */
    record Outcome(Snapshot end, double seconds, int workers, Device device) {}

    private final SparkSession spark;
    private final Settings settings;
    private final FitOptions options;
    private final RunSpec run;
    private final @Nullable Checkpoints checkpoints;
    private final ProgressDispatcher dispatcher;

    /** Whether the checkpoints that are there belong to this run. */
    private boolean ownsCheckpoints;

    private @Nullable Device device;

    Attempts(
            SparkSession spark,
            Settings settings,
            FitOptions options,
            RunSpec run,
            @Nullable Checkpoints checkpoints,
            ProgressDispatcher dispatcher) {
        this.spark = spark;
        this.settings = settings;
        this.options = options;
        this.run = run;
        this.checkpoints = checkpoints;
        this.dispatcher = dispatcher;
        ownsCheckpoints = run.checkpointing() != null && run.checkpointing().resume();
    }

    Outcome launch(Weights initial) {
        int retries = settings.get(Settings.MAX_RETRIES);
        for (int attempt = 0; ; attempt++) {
            Snapshot start = (checkpoints != null && ownsCheckpoints
                            ? checkpoints.newest()
                            : Optional.<Snapshot>empty())
                    .orElseGet(() -> Snapshot.startingFrom(initial));
            long steps =
                    run.spec().stepsPerEpoch(run.train().rows()) * run.spec().epochs();
            BadInputException.require(
                    start.progress().step() <= steps,
                    "the checkpoint is at step %d, beyond the %d steps of %d epochs; ask for more epochs",
                    start.progress().step(),
                    steps,
                    run.spec().epochs());
            int workers =
                    awaitWorkers(attempt == 0 || options.minWorkers() == 0 ? options.workers() : options.minWorkers());
            try {
                return attempt(attempt, workers, start);
            } catch (WorkerLostException e) {
                if (attempt == retries) {
                    throw new JobFailedException(
                            "Training stopped: " + e.getMessage() + ", and the " + retries + " retries of "
                                    + Settings.MAX_RETRIES.key()
                                    + " are used up. See that executor's log; a container is often killed for its memory.",
                            e);
                }
                LOG.warn(
                        "Retrying {}, since {}",
                        checkpoints == null
                                ? "from the start, as there are no checkpoints"
                                : "from the last checkpoint",
                        e.getMessage());
            }
        }
    }

    /** In whole replicas. */
    private int awaitWorkers(int fewest) {
        int stages = run.stages();
        int slots = Cluster.awaitSlots(
                spark.sparkContext(),
                settings,
                options.device(),
                options.workers(),
                (fewest + stages - 1) / stages * stages);
        return slots - slots % stages;
    }

    private Outcome attempt(int attempt, int workers, Snapshot start) {
        Broadcast<byte[][]> state =
                JavaSparkContext.fromSparkContext(spark.sparkContext()).broadcast(SnapshotCodec.pack(start));
        try {
            Job job = new Job(spark, settings, options.device(), workers, new Monitor(workers, start.progress()));
            byte[][] encoded = JobLabel.during(
                    spark,
                    activity(attempt, workers, start.progress()),
                    () -> job.run(new TrainingWork(run, state), attempt).get(0));
            return new Outcome(
                    SnapshotCodec.unpack(encoded), SnapshotCodec.runSeconds(encoded), workers, requireNonNull(device));
        } finally {
            if (!spark.sparkContext().isStopped()) {
                Threads.despiteInterrupt(() -> state.destroy(false));
            }
        }
    }

    private String activity(int attempt, int workers, Progress progress) {
        int epochs = run.spec().epochs();
        return String.format(
                Locale.ROOT,
                "%s trains for %d %s on %,d rows with %d %s%s%s",
                dispatcher.id(),
                epochs,
                epochs == 1 ? "epoch" : "epochs",
                run.train().rows(),
                workers,
                workers == 1 ? "worker" : "workers",
                progress.step() == 0 ? "" : ", from step " + progress.step(),
                attempt == 0 ? "" : " (retry " + attempt + ")");
    }

    /** Logs what the ranks of one attempt report, and passes it to the fit's subscribers. */
    private final class Monitor implements JobListener {
        private final Progress progress;
        private final PerformanceAdvisor advisor;

        Monitor(int workers, Progress progress) {
            this.progress = progress;
            advisor = new PerformanceAdvisor(
                    run.spec().placement(0, workers, run.stages()), run.stages(), LOG::info, LOG::warn);
        }

        @Override
        public void starting(DeviceRequest.Choice choice) {
            long rows = run.train().rows();
            FitListener.Start start =
                    new FitListener.Start(run.spec(), rows, run.spec().stepsPerEpoch(rows), progress, choice);
            dispatcher.starting(start, RunParams.found(start));
            if (checkpoints != null) {
                checkpoints.claim();
                checkpoints.removeUnfinished();
                ownsCheckpoints = true;
            }
            Device first = choice.devices().get(0);
            device = first;
            int workers = choice.devices().size();
            LOG.info(
                    "Training on {} rows with {} {}: {}{}, {}",
                    rows,
                    workers,
                    workers == 1 ? "worker" : "workers",
                    choice.devices().stream().map(Device::toString).distinct().collect(Collectors.joining(", ")),
                    choice.note(),
                    first.precisionName());
            advisor.introduce(run.cuts(), run.spec().batching().microBatches() == 0);
            if (progress.step() > 0) {
                LOG.info("Resuming after step {}", progress.step());
            }
        }

        @Override
        public void stepEnded(StepResult step) {
            dispatcher.stepEnded(step);
        }

        @Override
        public void epochEnded(EpochResult epoch) {
            LOG.info("{}", describe(epoch));
            dispatcher.epochEnded(epoch);
        }

        @Override
        public void noted(boolean warning, String text) {
            if (warning) {
                LOG.warn("{}", text);
            } else {
                LOG.info("{}", text);
            }
        }

        @Override
        public void ranksStand(List<RankFigures> ranks) {
            dispatcher.ranksStand(ranks);
        }

        @Override
        public void timed(List<Timing> ranks, IntFunction<String> rankNames) {
            advisor.observe(ranks, rankNames);
        }

        private String describe(EpochResult epoch) {
            StringBuilder line = new StringBuilder(
                    "Epoch " + epoch.epoch() + "/" + run.spec().epochs() + ": " + Metrics.describe(epoch.train()));
            epoch.heldOut().forEach((name, score) -> line.append("; " + name + " " + Metrics.describe(score)));
            return line.append(String.format(
                            Locale.ROOT, "; %,.0f rows/s", epoch.train().rows() / epoch.seconds()))
                    .toString();
        }
    }
}
