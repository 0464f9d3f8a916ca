package io.ringfire.internal.cluster;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.ring.RpcServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Runs ranks as one Spark job. It monitors them until all have finished, or throws one exception that explains the
 * failure.
 */
public final class Job {
    private static final long POLL_MILLIS = 20;
    private static final Duration STACK_WAIT = Duration.ofMillis(2500);
    private static final Duration END_WAIT = Duration.ofSeconds(5);

    private final SparkSession spark;
    private final Settings settings;
    private final DeviceRequest request;
    private final int workers;
    private final JobListener listener;
    private final String run = UUID.randomUUID().toString();
    private final Supervisor supervisor;
    private final ExecutorLossListener losses;
    private boolean started;

    public Job(SparkSession spark, Settings settings, DeviceRequest request, int workers, JobListener listener) {
        this.spark = spark;
        this.settings = settings;
        this.request = request;
        this.workers = workers;
        this.listener = listener;
        supervisor = new Supervisor(run, workers);
        losses = new ExecutorLossListener(spark.sparkContext(), run);
    }

    /** Each rank's result. A job runs once. */
    public List<byte[][]> run(RankWork work, int attempt) {
        SparkContext context = spark.sparkContext();
        try (losses;
                RpcServer server = RpcServer.bind(
                        SparkInternals.transport(context.applicationId(), settings), supervisor::handle)) {
            Slots slots = new Slots(context.getConf(), request);
            RankLaunch launch = new RankLaunch(
                    context.applicationId(),
                    run,
                    attempt,
                    workers,
                    server.address(),
                    request,
                    Cluster.cpuThreads(context, settings, slots, workers),
                    settings,
                    SparkInternals.hadoop(spark),
                    work);
            JavaRDD<Integer> ranks = slots.claim(JavaSparkContext.fromSparkContext(context)
                    .parallelize(new ArrayList<>(Collections.nCopies(workers, 0)), workers));
            // A lone worker needs no barrier, and so runs under dynamic allocation.
            JavaFutureAction<List<byte[][]>> job =
                    losses.submit(() -> (workers == 1 ? ranks : ScalaInterop.asBarrier(ranks))
                            .map(unused -> RankSession.run(launch))
                            .collectAsync());
            try {
                return watch(job);
            } finally {
                if (!job.isDone() && !context.isStopped()) {
                    job.cancel(true);
                }
                stopRanks();
            }
        }
    }

    private List<byte[][]> watch(Future<List<byte[][]>> job) {
        double timeout = (double) settings.get(Settings.TIMEOUT).toSeconds();
        while (true) {
            try {
                List<byte[][]> results = job.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
                passEventsOn();
                return results;
            } catch (TimeoutException running) {
                check(timeout);
            } catch (ExecutionException | CancellationException e) {
                throw failure(e.getCause() == null ? e : e.getCause());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException("training was interrupted");
            }
        }
    }

    private void check(double timeout) {
        double elapsed = supervisor.tick();
        List<RankStatus> ranks = supervisor.statuses();
        passEventsOn();
        if (FailureAnalyzer.rootCause(ranks).isPresent() || supervisor.wasRerun()) {
            throw failure(null);
        }
        if (!started) {
            meet(ranks, elapsed);
        } else if (FailureAnalyzer.isStalled(ranks, timeout)) {
            supervisor.askForStacks();
            await(rank -> rank.beat().stack() != null, STACK_WAIT);
            ranks = supervisor.statuses();
            // A rank that woke up meanwhile is let off.
            if (FailureAnalyzer.isStalled(ranks, timeout)) {
                throw new JobFailedException(FailureAnalyzer.stall(ranks, timeout), null);
            }
        } else {
            List<RankStatus> now = ranks;
            listener.timed(
                    now.stream().map(rank -> rank.beat().timing()).toList(),
                    rank -> now.get(rank).name());
        }
    }

    private void meet(List<RankStatus> ranks, double elapsed) {
        if (ranks.size() == workers) {
            DeviceRequest.Choice choice = request.choose(
                    ranks.stream().map(rank -> rank.beat().hello().offer()).toList(), settings.get(Settings.SHARE_GPU));
            listener.starting(choice);
            supervisor.start(choice.devices());
            started = true;
        } else if (elapsed > settings.get(Settings.LAUNCH_TIMEOUT).toSeconds()) {
            Set<Integer> present = ranks.stream().map(RankStatus::rank).collect(Collectors.toSet());
            String cause = ranks.isEmpty()
                    ? "no worker has started: Spark found no " + workers
                            + " free slots at once. Other jobs hold them, or executors cannot reach the driver"
                    : "ranks "
                            + IntStream.range(0, workers)
                                    .filter(rank -> !present.contains(rank))
                                    .boxed()
                                    .toList() + " have not reached the driver; open a range of ports, and name it in "
                            + Settings.PORTS.key();
            throw new JobFailedException(
                    String.format(
                            Locale.ROOT,
                            "After %.0f s %s. To wait longer, raise %s.",
                            elapsed,
                            cause,
                            Settings.LAUNCH_TIMEOUT.key()),
                    null);
        }
    }

    /** Lets every rank report, since the first to fail is often not the cause. */
    private RuntimeException failure(@Nullable Throwable sparkFailure) {
        stopRanks();
        passEventsOn();
        List<RankStatus> ranks = supervisor.statuses();
        Optional<RankStatus> reporter = FailureAnalyzer.rootCause(ranks);
        Failure.Kind kind =
                reporter.map(rank -> FailureAnalyzer.failureOf(rank).kind()).orElse(Failure.Kind.ABORTED);
        String sparkSays = sparkFailure == null ? "" : String.valueOf(sparkFailure.getMessage());
        if (kind == Failure.Kind.ABORTED && SparkInternals.isCancellation(sparkFailure)) {
            return new CancellationException("training was cancelled: " + sparkSays);
        }
        if (kind == Failure.Kind.CONNECTION || kind == Failure.Kind.ABORTED) {
            Optional<RankStatus> gone = FailureAnalyzer.vanished(ranks);
            if (gone.isPresent()
                    || supervisor.wasRerun()
                    || (sparkFailure != null && losses.executorWasLost(END_WAIT))) {
                return new WorkerLostException(
                        gone.map(RankStatus::name).orElse("a worker") + " was lost with its executor", sparkFailure);
            }
        }
        if (reporter.isEmpty() || (kind == Failure.Kind.ABORTED && sparkFailure != null)) {
            return new JobFailedException("Training stopped: " + sparkSays, sparkFailure);
        }
        String message = FailureAnalyzer.explain(ranks, reporter.get());
        return kind == Failure.Kind.BAD_INPUT ? new BadInputException(message) : new JobFailedException(message, null);
    }

    /** Returns once every rank that still answers has freed what it held. */
    private void stopRanks() {
        supervisor.abort("the driver stopped the job");
        await(rank -> false, END_WAIT);
    }

    private void await(Predicate<RankStatus> condition, Duration limit) {
        Threads.awaitUninterruptibly(
                () -> {
                    supervisor.tick();
                    return supervisor.statuses().stream()
                            .allMatch(rank -> rank.beat().ended()
                                    || rank.silent() > FailureAnalyzer.QUIET_SECONDS
                                    || condition.test(rank));
                },
                limit);
    }

    private void passEventsOn() {
        supervisor.takeEvents().forEach(event -> event.accept(listener));
        listener.ranksStand(
                supervisor.statuses().stream().map(RankStatus::figures).toList());
    }
}
