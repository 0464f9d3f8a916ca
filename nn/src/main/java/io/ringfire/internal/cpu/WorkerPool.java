package io.ringfire.internal.cpu;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The threads of one backend; the calling thread is worker 0. Any free worker takes the next task, so a descheduled
 * thread delays only the task it has begun. A task's result must not depend on which worker runs it.
 */
final class WorkerPool implements AutoCloseable {
    /** Long enough to bridge the gap between two steps, and short enough not to starve other ranks. */
    private static final long SPIN_NANOS = 100_000;

    /** Elements of pointwise work, below which handing a task to another thread costs more than it saves. */
    private static final long MIN_TASK_ELEMENTS = 16_384;

    private static final int TASKS_PER_WORKER = 4;
    private static final AtomicInteger TEAMS = new AtomicInteger();

    /** One of a numbered set of tasks. */
    interface Task {
        void run(int worker, int index);
    }

    /** Work on a range of items. */
    interface RangeTask {
        void run(int worker, int from, int to);
    }

    private static final class Job {
        final Thread caller = Thread.currentThread();
        final AtomicInteger next = new AtomicInteger();
        final AtomicInteger ended = new AtomicInteger();
        final AtomicReference<Throwable> failure = new AtomicReference<>();
        final int count;
        final Task task;

        Job(int count, Task task) {
            this.count = count;
            this.task = task;
        }

        void help(int worker) {
            for (int index = next.getAndIncrement(); index < count; index = next.getAndIncrement()) {
                try {
                    task.run(worker, index);
                } catch (RuntimeException | Error e) {
                    failure.compareAndSet(null, e);
                }
                if (ended.incrementAndGet() == count && worker != 0) {
                    LockSupport.unpark(caller);
                }
            }
        }
    }

    private final List<Thread> helpers = new ArrayList<>();
    private volatile @Nullable Job current;
    private volatile boolean closed;

    WorkerPool(int size) {
        int workerPool = TEAMS.incrementAndGet();
        try {
            for (int i = 1; i < size; i++) {
                int worker = i;
                Thread thread = new Thread(() -> serve(worker), "ringfire-cpu-" + workerPool + "-" + worker);
                thread.setDaemon(true);
                thread.start();
                helpers.add(thread);
            }
        } catch (OutOfMemoryError noMoreThreads) {
            close();
            throw noMoreThreads;
        }
    }

    int size() {
        return helpers.size() + 1;
    }

    /** Where a part starts when {@code items} are cut into nearly equal parts. */
    static int boundary(int items, int parts, int part) {
        return (int) ((long) items * part / parts);
    }

    /** How many tasks that much pointwise work is worth. */
    int tasksFor(long elements) {
        return size() == 1
                ? 1
                : (int) Math.max(1, Math.min((long) TASKS_PER_WORKER * size(), elements / MIN_TASK_ELEMENTS));
    }

    /** Shares out items that hold {@code elements} of pointwise work between them. */
    void share(int items, long elements, RangeTask task) {
        int tasks = Math.min(items, tasksFor(elements));
        run(tasks, (worker, i) -> task.run(worker, boundary(items, tasks, i), boundary(items, tasks, i + 1)));
    }

    /** Returns or throws only when all tasks have ended, even if interrupted, since they use native memory. */
    void run(int count, Task task) {
        if (count == 1) {
            task.run(0, 0);
            return;
        }
        Job job = new Job(count, task);
        current = job;
        for (int i = 0; i < Math.min(helpers.size(), count - 1); i++) {
            LockSupport.unpark(helpers.get(i));
        }
        job.help(0);
        long since = System.nanoTime();
        while (job.ended.get() < count) {
            pause(since);
        }
        current = null;
        Throwable failure = job.failure.get();
        if (failure instanceof Error error) {
            throw error;
        } else if (failure != null) {
            throw (RuntimeException) failure;
        }
    }

    private void serve(int worker) {
        long since = System.nanoTime();
        while (!closed) {
            Job job = current;
            if (job != null && job.next.get() < job.count) {
                job.help(worker);
                since = System.nanoTime();
            } else {
                pause(since);
            }
        }
    }

    private static void pause(long waitingSince) {
        if (System.nanoTime() - waitingSince < SPIN_NANOS) {
            Thread.onSpinWait();
        } else {
            LockSupport.park();
        }
    }

    @Override
    public void close() {
        closed = true;
        helpers.forEach(LockSupport::unpark);
        boolean interrupted = false;
        for (Thread helper : helpers) {
            while (helper.isAlive()) {
                try {
                    helper.join();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
