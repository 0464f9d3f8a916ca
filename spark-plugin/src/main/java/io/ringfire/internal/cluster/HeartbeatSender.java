package io.ringfire.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.ring.Ring;
import io.ringfire.internal.ring.RpcClient;
import io.ringfire.internal.ring.RpcException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that sends a rank's heartbeats to the driver. It stops the rank if the driver says so, or can no longer be
 * reached.
 */
final class HeartbeatSender implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HeartbeatSender.class);
    private static final long MEETING_MILLIS = 25;
    private static final long TICK_MILLIS = 250;
    /** A rank that has not noticed a stop after this many ticks is blocked somewhere, and is interrupted. */
    private static final int TICKS_TO_NOTICE = 6;

    private static final Duration BEAT = Duration.ofSeconds(1);
    private static final Duration ANSWER = Duration.ofSeconds(2);

    private final RankLaunch launch;
    private final TaskContext task;
    private final Heartbeat.Hello hello;
    private final RankState rankState;
    private final RpcClient driver;
    private final Thread thread;
    private final Thread worker = Thread.currentThread();
    private final Semaphore wake = new Semaphore(0);
    private final CompletableFuture<Heartbeat.Roster> roster = new CompletableFuture<>();
    private final CompletableFuture<String> stopped = new CompletableFuture<>();
    private volatile @Nullable Ring ring;
    private volatile boolean ending;
    private volatile boolean wantsCheckpoint;
    private boolean wantsStack;
    private int ticksSinceStop;
    private long answeredAt = System.nanoTime();

    HeartbeatSender(RankLaunch launch, TaskContext task, RpcClient driver, Heartbeat.Hello hello, RankState rankState) {
        this.launch = launch;
        this.task = task;
        this.hello = hello;
        this.rankState = rankState;
        this.driver = driver;
        thread = new Thread(this::run, "ringfire-heart-" + task.partitionId());
        thread.setDaemon(true);
        thread.start();
    }

    /** Waits until all ranks have met; the driver bounds that wait. */
    Heartbeat.Roster awaitRoster() {
        CompletableFuture.anyOf(roster, stopped).join();
        throwIfStopped();
        return roster.join();
    }

    boolean wantsCheckpoint() {
        return wantsCheckpoint;
    }

    void watch(Ring joined) {
        ring = joined;
    }

    /** Runs the action, on any thread, once the rank must stop. */
    @SuppressWarnings("FutureReturnValueIgnored") // The actions only wake waiters.
    void onStop(Consumer<String> action) {
        stopped.thenAccept(action);
    }

    void throwIfStopped() {
        if (stopped.isDone()) {
            throw new CancellationException(stopped.join());
        }
    }

    /** Stops the rank of its own accord, and tells the driver at once. */
    void stop(String reason) {
        stopped.complete(reason);
        hurry();
    }

    /** Sends the next heartbeat at once. */
    void hurry() {
        wake.release();
    }

    private void run() {
        try {
            boolean hurried = true;
            boolean last;
            do {
                last = ending;
                if (task.isInterrupted()) {
                    stopped.complete("Spark cancelled the task");
                }
                if (stopped.isDone() && ++ticksSinceStop == TICKS_TO_NOTICE) {
                    interruptWorker();
                }
                // Rank 0 carries the figures that people watch.
                if (hurried
                        || last
                        || wantsStack
                        || !roster.isDone()
                        || task.partitionId() == 0
                        || sinceAnswer().compareTo(BEAT) >= 0) {
                    beat(last);
                }
                hurried =
                        !last && wake.tryAcquire(roster.isDone() ? TICK_MILLIS : MEETING_MILLIS, TimeUnit.MILLISECONDS);
            } while (!last);
        } catch (InterruptedException | RuntimeException | Error e) {
            reportOwnFailure(e);
        }
    }

    /** The driver would take silence for a lost executor. This beat carries no figures, since they may be the cause. */
    private void reportOwnFailure(Throwable failure) {
        try {
            rankState.fail(Failure.of(
                    new IllegalStateException("its heartbeat failed: " + failure, failure), task.partitionId()));
            rankState.dropEvents();
            send(rankState.beat(launch.run(), task.partitionId(), task.taskAttemptId(), hello, null, false, true));
        } catch (RuntimeException | Error second) {
            failure.addSuppressed(second);
        } finally {
            LOG.error("The heartbeat failed", failure);
            stopped.complete("the heartbeat failed: " + failure);
        }
    }

    private Heartbeat.Reply send(Heartbeat beat) {
        return Json.read(
                new String(driver.ask(Json.write(beat).getBytes(UTF_8), ANSWER), UTF_8),
                Heartbeat.Reply.class,
                "the driver's reply");
    }

    /** Never once the rank is ending, as its thread may then go on to another task. */
    private synchronized void interruptWorker() {
        if (!ending) {
            worker.interrupt();
        }
    }

    private void beat(boolean last) {
        Ring joined = ring;
        Heartbeat beat = rankState.beat(
                launch.run(),
                task.partitionId(),
                task.taskAttemptId(),
                hello,
                joined == null ? null : RingState.of(joined.snapshot()),
                wantsStack,
                last);
        Heartbeat.Reply reply;
        try {
            reply = send(beat);
        } catch (RpcException e) {
            if (e.reason() == RpcException.Reason.HANDLER) {
                throw e;
            }
            if (e.reason() != RpcException.Reason.TIMEOUT
                    || sinceAnswer().compareTo(launch.settings().get(Settings.TIMEOUT)) > 0) {
                giveUpOnDriver(e);
            }
            return;
        }
        answeredAt = System.nanoTime();
        rankState.delivered(beat);
        wantsStack = reply.wantsStack();
        wantsCheckpoint = reply.wantsCheckpoint();
        if (reply.abort() != null) {
            stopped.complete(reply.abort());
        } else if (reply.roster() != null) {
            roster.complete(reply.roster());
        }
    }

    /** If the link returns in time for the last heartbeat, the driver must learn that a retry could help. */
    private void giveUpOnDriver(RpcException cause) {
        if (!stopped.isDone()) {
            String reason = "rank %d on %s lost its link to the driver: %s"
                    .formatted(task.partitionId(), hello.offer().host(), cause.getMessage());
            rankState.fail(new Failure(Failure.Kind.CONNECTION, -1, reason, ""));
            stopped.complete(reason);
        }
    }

    private Duration sinceAnswer() {
        return Duration.ofNanos(System.nanoTime() - answeredAt);
    }

    /** Sends the last heartbeat, even if this thread has been interrupted. */
    @Override
    public void close() {
        synchronized (this) {
            ending = true;
        }
        hurry();
        Threads.joinUninterruptibly(thread, ANSWER.multipliedBy(2));
    }
}
