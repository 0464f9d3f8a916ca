package io.ringfire.internal.cluster;

import io.ringfire.internal.common.Threads;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One job's place among the jobs of this driver. Ranks that are ordinary tasks hold their slots while they wait for the
 * rest, so two jobs that gathered at once could each wait for the other's slots. They therefore take turns.
 */
final class LaunchTurn implements AutoCloseable {
    private static final Semaphore GATHERING = new Semaphore(1, true);
    private static final AtomicInteger RUNNING = new AtomicInteger();

    private boolean gathering;
    private boolean running;

    /** Waits for its turn if the job {@code gathers}. A barrier stage takes all of its slots at once, and needs none. */
    LaunchTurn(boolean gathers) {
        try {
            if (gathers) {
                GATHERING.acquire();
            }
        } catch (InterruptedException e) {
            throw Threads.unchecked(e, "another fit was waiting for its workers");
        }
        gathering = gathers;
    }

    /** Whether a job is running, which will free its slots when it ends. */
    static boolean anyRunning() {
        return RUNNING.get() > 0;
    }

    void started() {
        running = true;
        RUNNING.incrementAndGet();
        passOn();
    }

    private void passOn() {
        if (gathering) {
            gathering = false;
            GATHERING.release();
        }
    }

    @Override
    public void close() {
        passOn();
        if (running) {
            running = false;
            RUNNING.decrementAndGet();
        }
    }
}
