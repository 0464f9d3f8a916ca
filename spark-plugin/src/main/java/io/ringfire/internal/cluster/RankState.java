package io.ringfire.internal.cluster;

import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.train.run.StepResult;
import io.ringfire.internal.train.run.Timing;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A rank's current state. Its working threads write it, and its {@link HeartbeatSender} reads it. */
final class RankState {
    /** The share of a core above which a thread counts as busy. */
    private static final double BUSY = 0.05;

    /** Being busy without getting anything done counts as advancing for this many timeouts. */
    private static final int PATIENCE = 10;

    private final Thread worker = Thread.currentThread();
    private final long patienceNanos;
    private final int stage;
    private final List<StepResult> steps = new ArrayList<>();
    private final List<EpochResult> epochs = new ArrayList<>();
    private final List<Heartbeat.Note> notes = new ArrayList<>();
    private RankControl.Phase phase = RankControl.Phase.STARTING;
    private long advances;
    private long advancedAt = System.nanoTime();
    private long step;
    private Timing timing = Timing.ZERO;
    private @Nullable Failure failure;
    private long memoryBytes;
    private long heapBytes;
    private boolean onGpu;
    private long cpuNanos;
    private long sampledAt = System.nanoTime();

    RankState(Duration timeout, int stage) {
        this.stage = stage;
        patienceNanos = timeout.toNanos() * PATIENCE;
    }

    synchronized void advance(RankControl.Phase now) {
        phase = now;
        advance();
    }

    synchronized void advance() {
        advances++;
        advancedAt = System.nanoTime();
    }

    synchronized void setOnGpu(boolean gpu) {
        onGpu = gpu;
    }

    synchronized void setMemory(long bytes) {
        memoryBytes = bytes;
    }

    synchronized void add(StepResult result, boolean forward) {
        step = result.step();
        timing = result.timing();
        if (forward) {
            steps.add(result);
        }
    }

    synchronized void add(EpochResult epoch) {
        epochs.add(epoch);
    }

    synchronized void add(Heartbeat.Note note) {
        notes.add(note);
    }

    synchronized void fail(Failure first) {
        failure = failure == null ? first : failure;
    }

    synchronized long step() {
        return step;
    }

    synchronized Heartbeat beat(
            String run,
            int rank,
            long task,
            Heartbeat.Hello hello,
            @Nullable RingState ring,
            boolean withStack,
            boolean ended) {
        creditBusyTime();
        Runtime jvm = Runtime.getRuntime();
        heapBytes = Math.max(heapBytes, jvm.totalMemory() - jvm.freeMemory());
        String stack = withStack
                ? Arrays.stream(worker.getStackTrace())
                        .takeWhile(frame -> !frame.getClassName().equals(Job.class.getName()))
                        .map(frame -> "\tat " + frame)
                        .collect(Collectors.joining("\n"))
                : null;
        return new Heartbeat(
                run,
                rank,
                task,
                hello,
                phase,
                advances,
                stage,
                step,
                timing,
                memoryBytes,
                heapBytes,
                ring,
                List.copyOf(steps),
                List.copyOf(epochs),
                List.copyOf(notes),
                stack,
                failure,
                ended);
    }

    /** The driver has that heartbeat, so its events need not be sent again. */
    synchronized void delivered(Heartbeat beat) {
        steps.subList(0, beat.steps().size()).clear();
        epochs.subList(0, beat.epochs().size()).clear();
        notes.subList(0, beat.notes().size()).clear();
    }

    synchronized void dropEvents() {
        List.of(steps, epochs, notes).forEach(List::clear);
    }

    /** A long compilation or CPU step shows as CPU time. So does the wait for a hung GPU, which must not count. */
    private void creditBusyTime() {
        long now = System.nanoTime();
        long cpu = ManagementFactory.getThreadMXBean().getThreadCpuTime(worker.getId());
        boolean busy = cpu - cpuNanos > BUSY * (now - sampledAt);
        if (busy
                && (!onGpu || phase == RankControl.Phase.COMPILING || phase == RankControl.Phase.CHECKING)
                && now - advancedAt < patienceNanos) {
            advances++;
        }
        cpuNanos = cpu;
        sampledAt = now;
    }
}
