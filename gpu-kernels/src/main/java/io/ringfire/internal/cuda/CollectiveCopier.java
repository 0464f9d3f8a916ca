package io.ringfire.internal.cuda;

import io.ringfire.internal.backend.Program;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.plan.ExchangeStep;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * Copies one channel's values to the host and back for a collective. It uses its own stream, so the device keeps
 * computing.
 */
final class CollectiveCopier {
    private final Driver.Queue queue;
    private final Driver.Pinned pinned;
    private boolean closed;

    CollectiveCopier(Driver driver, int largestBytes, Resources owner) {
        queue = owner.own(driver.new Queue());
        pinned = owner.own(driver.new Pinned(Math.max(1, largestBytes)));
    }

    /** See {@link Program.Transfer#exchange}. */
    synchronized void exchange(
            Driver.Event produced, long address, ExchangeStep step, Consumer<ByteBuffer> collective) {
        if (closed) {
            throw new IllegalStateException("a transfer ran after its program was closed");
        }
        int bytes = Math.toIntExact(step.values().bytes());
        produced.await();
        if (!step.reads().isEmpty()) {
            queue.download(pinned, 0, address, bytes);
            queue.await();
        }
        collective.accept(pinned.bytes(0, bytes));
        if (!step.writes().isEmpty()) {
            queue.upload(address, pinned, 0, bytes);
            queue.await();
        }
    }

    /** Waits for a running exchange, whose collective would otherwise write to freed memory. */
    synchronized void stop() {
        closed = true;
    }
}
