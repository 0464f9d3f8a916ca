package io.ringfire.internal.common;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Starts helper threads, and waits in ways that an interrupt cannot cut short, as clean-up needs. */
public final class Threads {
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private Threads() {}

    /** One daemon thread, which starts with its first task. */
    public static ExecutorService single(String name) {
        return pool(name, 1);
    }

    /** Daemon threads, which start as tasks come. */
    public static ExecutorService pool(String name, int threads) {
        return Executors.newFixedThreadPool(threads, work -> {
            Thread thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        });
    }

    /** Interrupts the executor's task, and waits for it to end. */
    public static void stop(ExecutorService executor, Duration limit) {
        executor.shutdownNow();
        awaitUninterruptibly(executor::isTerminated, limit);
    }

    /** What to throw after a wait has failed: the task's own exception, or for an interrupt a cancellation. */
    public static RuntimeException unchecked(Exception failure, String activity) {
        if (failure instanceof InterruptedException) {
            Thread.currentThread().interrupt();
            return new CancellationException("interrupted while " + activity);
        }
        return failure.getCause() instanceof RuntimeException cause
                ? cause
                : new IllegalStateException(failure.getCause());
    }

    /** Runs clean-up that would be refused to an interrupted thread, as calls to HDFS and Spark are. */
    public static void despiteInterrupt(Runnable cleanUp) {
        boolean interrupted = Thread.interrupted();
        try {
            cleanUp.run();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    public static void joinUninterruptibly(Thread thread, Duration limit) {
        awaitUninterruptibly(() -> !thread.isAlive(), limit);
    }

    /** Polls until the condition holds or the time is up. */
    public static void awaitUninterruptibly(BooleanSupplier condition, Duration limit) {
        boolean interrupted = false;
        long begin = System.nanoTime();
        while (!condition.getAsBoolean() && System.nanoTime() - begin < limit.toNanos()) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(POLL_NANOS);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
