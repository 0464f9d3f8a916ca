package io.ringfire.internal.cpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WorkerPoolTest {
    @Test
    void allWorkersRunAtOnce() {
        CountDownLatch arrived = new CountDownLatch(3);
        Set<Integer> workers = ConcurrentHashMap.newKeySet();
        try (WorkerPool workerPool = new WorkerPool(3)) {
            workerPool.run(3, (worker, index) -> {
                workers.add(worker);
                arrived.countDown();
                try {
                    assertThat(arrived.await(1, TimeUnit.MINUTES)).isTrue();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            });
        }
        assertThat(workers).containsExactlyInAnyOrder(0, 1, 2);
    }

    @Test
    void everyTaskRunsOnceDespiteAFailureAndAnInterrupt() {
        AtomicIntegerArray runs = new AtomicIntegerArray(50);
        Thread.currentThread().interrupt();
        try (WorkerPool workerPool = new WorkerPool(3)) {
            assertThatThrownBy(() -> workerPool.run(runs.length(), (worker, index) -> {
                        runs.incrementAndGet(index);
                        if (index == 7) {
                            throw new IllegalStateException("task 7");
                        }
                    }))
                    .hasMessage("task 7");
            workerPool.run(runs.length(), (worker, index) -> runs.incrementAndGet(index));
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(IntStream.range(0, runs.length()).map(runs::get)).containsOnly(2);
    }
}
