package io.ringfire.internal.progress;

import io.ringfire.internal.common.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One observer's event queue and thread. Posting never blocks. Step events are dropped when there are too many or they
 * are too old; other events are never dropped.
 */
final class ListenerQueue {
    private static final Logger LOG = LoggerFactory.getLogger(ListenerQueue.class);

    static final int MAX_STEPS = 10_000;
    static final Duration STALE = Duration.ofSeconds(5);

    /** How long a listener has to notice an interrupt, and all that a cancelled fit waits. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private record Event(long number, long postedAt, Consumer<FitObserver> call) {}

    private final FitObserver listener;
    private final LongSupplier nanos;
    private final Thread thread;
    private final Deque<Event> steps = new ArrayDeque<>();
    private final Deque<Event> others = new ArrayDeque<>();
    private long posted;
    private boolean closed;
    private boolean warned;
    private volatile long calledAt;

    ListenerQueue(FitObserver listener, LongSupplier nanos) {
        this.listener = listener;
        this.nanos = nanos;
        thread = new Thread(this::run, "ringfire-listener");
        thread.setDaemon(true);
        thread.start();
    }

    synchronized void postStep(FitObserver.Figures step) {
        if (steps.size() == MAX_STEPS) {
            steps.remove();
        }
        add(steps, target -> target.onStep(step));
    }

    synchronized void post(Consumer<FitObserver> call) {
        add(others, call);
    }

    private synchronized void add(Deque<Event> queue, Consumer<FitObserver> call) {
        queue.add(new Event(posted++, nanos.getAsLong(), call));
        notifyAll();
    }

    private void run() {
        for (Event event = take(); event != null; event = take()) {
            try {
                event.call().accept(listener);
            } catch (Throwable e) {
                // Scala throws checked exceptions undeclared, and its ??? is an Error.
                warnOnce("failed, and training goes on: " + e, e);
            }
        }
    }

    /** Null once all is delivered. */
    private synchronized @Nullable Event take() {
        while (steps.isEmpty() && others.isEmpty() && !closed) {
            try {
                wait();
            } catch (InterruptedException e) {
                // A listener left its thread's flag set. Only closing ends the thread.
            }
        }
        calledAt = nanos.getAsLong();
        while (steps.size() > 1 && calledAt - steps.element().postedAt() > STALE.toNanos()) {
            steps.remove();
        }
        return Stream.of(steps, others)
                .filter(queue -> !queue.isEmpty())
                .min(Comparator.comparingLong(queue -> queue.element().number()))
                .map(Deque::remove)
                .orElse(null);
    }

    /** Waits until all is delivered, unless one call takes longer than {@code patience} or the fit is cancelled. */
    void close(Duration patience, boolean cancelled) {
        long closedAt = nanos.getAsLong();
        synchronized (this) {
            closed = true;
            calledAt = closedAt;
            notifyAll();
        }
        try {
            while (!cancelled && thread.isAlive() && nanos.getAsLong() - calledAt < patience.toNanos()) {
                thread.join(20);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (cancelled || Thread.currentThread().isInterrupted()) {
            Threads.joinUninterruptibly(thread, GRACE);
        }
        if (thread.isAlive()) {
            abandon();
        }
    }

    private void abandon() {
        synchronized (this) {
            steps.clear();
            others.clear();
        }
        warnOnce("has not returned, so it is interrupted and hears no more", null);
        thread.interrupt();
        Threads.joinUninterruptibly(thread, GRACE);
    }

    private synchronized void warnOnce(String problem, @Nullable Throwable cause) {
        if (!warned) {
            warned = true;
            LOG.warn("{} {}", listener.name(), problem, listener.runsUserCode() ? cause : null);
        }
    }
}
