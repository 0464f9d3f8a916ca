package io.ringfire.internal.train.run;

import io.ringfire.internal.backend.Program;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Plan;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a plan's sections, and the exchanges between them. Gradient buckets are summed on a background thread. */
public final class PlanRunner implements AutoCloseable {
    private static final Duration END_WAIT = Duration.ofSeconds(60);
    /** An exchange that the device has queued, numbered in the order of this rank.  */
    private record Handed(long number, ExchangeStep step, Program.Transfer transfer) {}

    private final Collectives collectives;
    private final ExecutorService ringThread;
    private final Deque<Future<?>> buckets = new ArrayDeque<>();
    private final int stages;
    private final NonFiniteLog nonFiniteLog = new NonFiniteLog();
    private final Map<ExchangeStep.Channel, Handed> due = new EnumMap<>(ExchangeStep.Channel.class);
    private long stageNanos;
    private long statisticsNanos;
    private long bucketNanos;
    private long handedOver;

    /** When the device finished the latest bucket: from then on, waiting for the ring is time lost. */
    private volatile long bucketReadyAt;

    public PlanRunner(Collectives collectives, int stages) {
        this.stages = stages;
        this.collectives = collectives;
        ringThread = Threads.single("ringfire-buckets-" + collectives.rank());
    }

    public void run(Plan plan, Program program) {
        for (int section = 0; section < plan.sections().size(); section++) {
            if (plan.sections().get(section).needsBuckets()) {
                awaitBuckets();
            }
            program.launch(section, this::handOver);
            if (!due.isEmpty()) {
                exchangeDue();
            }
        }
    }

    private void handOver(ExchangeStep step, Program.Transfer transfer) {
        Handed handed = new Handed(handedOver++, step, transfer);
        if (step.channel() != ExchangeStep.Channel.BUCKETS) {
            due.put(step.channel(), handed);
            return;
        }
        long handedAt = System.nanoTime();
        buckets.add(ringThread.submit(() -> {
            long begin = System.nanoTime();
            transfer.exchange(values -> {
                // Ready when handed over, plus however long the device then still needed.
                bucketReadyAt = handedAt + (System.nanoTime() - begin);
                sum(handed, values, stages);
            });
        }));
    }

    /** Those that end the section just launched. */
    private void exchangeDue() {
        Handed statistics = due.remove(ExchangeStep.Channel.STATISTICS);
        Handed control = due.remove(ExchangeStep.Channel.CONTROL);
        Handed sent = due.remove(ExchangeStep.Channel.SEND);
        Handed received = due.remove(ExchangeStep.Channel.RECEIVE);
        if (statistics != null) {
            statistics.transfer().exchange(values -> statisticsNanos += timed(() -> sum(statistics, values, stages)));
        } else if (control != null) {
            control.transfer().exchange(values -> stageNanos += timed(() -> sum(control, values, 1)));
        } else {
            // Record the send and the receive under one sequence number. They run concurrently, so a NaN received
            // here cannot have caused a NaN sent here.
            withMessage(
                    sent,
                    out -> withMessage(received, in -> {
                        if (sent != null && out != null) {
                            nonFiniteLog.bringing(handedOver - 1, sent.step(), out.bytes());
                        }
                        stageNanos += timed(() -> collectives.exchange(out, in));
                        if (received != null && in != null) {
                            nonFiniteLog.getting(handedOver - 1, received.step(), in.bytes());
                        }
                    }));
        }
    }

    private void withMessage(@Nullable Handed handed, Consumer<Collectives.@Nullable Message> use) {
        if (handed == null) {
            use.accept(null);
        } else {
            ExchangeStep step = handed.step();
            handed.transfer()
                    .exchange(bytes -> use.accept(
                            new Collectives.Message(collectives.rank() + step.neighbour(), step.label(), bytes)));
        }
    }

    private void sum(Handed handed, ByteBuffer values, int stride) {
        ExchangeStep step = handed.step();
        nonFiniteLog.bringing(handed.number(), step, values);
        collectives.allReduce(step.channel(), values, step.values().type(), step.label(), stride);
        nonFiniteLog.getting(handed.number(), step, values);
    }

    private static long timed(Runnable work) {
        long begin = System.nanoTime();
        work.run();
        return System.nanoTime() - begin;
    }

    /** See {@link NonFiniteLog#origin}. */
    public long firstNonFinite() {
        return nonFiniteLog.origin();
    }

    private void awaitBuckets() {
        try {
            while (!buckets.isEmpty()) {
                buckets.element().get();
                buckets.remove();
            }
            bucketNanos += System.nanoTime() - bucketReadyAt;
        } catch (InterruptedException | ExecutionException e) {
            throw Threads.unchecked(e, "gradients were being summed");
        }
    }

    /** With all the waits so far. */
    public Timing timing(long steps, double total, double data) {
        return new Timing(steps, total, data, statisticsNanos / 1e9, bucketNanos / 1e9, stageNanos / 1e9);
    }

    /** Returns once no bucket can touch device memory, even if this thread is interrupted. */
    @Override
    public void close() {
        if (!buckets.isEmpty()) {
            collectives.abort("rank " + collectives.rank() + " stopped in mid-step");
        }
        Threads.stop(ringThread, END_WAIT);
    }
}
