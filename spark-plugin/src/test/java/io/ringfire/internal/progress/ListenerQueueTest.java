package io.ringfire.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** A listener that is held in its first call while the fit goes on, by a clock that the test moves. */
class ListenerQueueTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final AtomicLong clock = new AtomicLong();
    private final Semaphore entered = new Semaphore(0);
    private final Semaphore gate = new Semaphore(0);
    private final List<String> heard = new ArrayList<>();

    private final FitObserver listener = new FitObserver() {
        @Override
        public void onStep(Figures step) {
            heard.add("step " + step.step());
        }

        @Override
        public void onEpoch(Figures epoch) {
            heard.add("epoch " + epoch.step());
        }
    };

    private ListenerQueue held(long nanosPerReading) {
        ListenerQueue queue = new ListenerQueue(listener, () -> clock.addAndGet(nanosPerReading));
        queue.post(unused -> {
            entered.release();
            try {
                gate.acquire();
            } catch (InterruptedException e) {
                heard.add("interrupted");
            }
        });
        entered.acquireUninterruptibly();
        return queue;
    }

    private static void train(ListenerQueue queue, int steps, int stepsPerEpoch) {
        for (int step = 1; step <= steps; step++) {
            FitObserver.Figures figures = new FitObserver.Figures("fit", 1, step, Map.of());
            queue.postStep(figures);
            if (step % stepsPerEpoch == 0) {
                queue.post(target -> target.onEpoch(figures));
            }
        }
    }

    @Test
    void aFullQueueLosesItsOldestStepsAndNoEpoch() {
        ListenerQueue queue = held(0);
        train(queue, 3 * ListenerQueue.MAX_STEPS, ListenerQueue.MAX_STEPS);
        gate.release();
        queue.close(PATIENCE, false);
        assertThat(heard)
                .hasSize(ListenerQueue.MAX_STEPS + 3)
                .startsWith("epoch 10000", "epoch 20000", "step 20001")
                .endsWith("step 30000", "epoch 30000");
    }

    @Test
    void aLateListenerSkipsToTheNewestStep() {
        ListenerQueue queue = held(0);
        train(queue, 5, 2);
        clock.addAndGet(ListenerQueue.STALE.toNanos() + 1);
        gate.release();
        queue.close(PATIENCE, false);
        assertThat(heard).containsExactly("epoch 2", "epoch 4", "step 5");
    }

    @Test
    void aStuckListenerIsInterruptedAtTheEnd() {
        ListenerQueue queue = held(PATIENCE.toNanos() / 2);
        train(queue, 4, 2);
        queue.close(PATIENCE, false);
        assertThat(heard).containsExactly("interrupted");
    }

    @Test
    void aCancelledFitDoesNotWaitOutItsPatience() {
        held(0).close(PATIENCE, true);
        assertThat(heard).containsExactly("interrupted");
    }
}
