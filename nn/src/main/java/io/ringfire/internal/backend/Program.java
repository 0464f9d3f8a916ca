package io.ringfire.internal.backend;

import io.ringfire.internal.plan.ExchangeStep;
import java.nio.ByteBuffer;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A plan compiled for a device. */
public interface Program extends AutoCloseable {
    /** Lends the host the values of one {@link ExchangeStep}. */
    interface Transfer {
        /**
         * Waits until the device has produced the values, passes them to the collective as little-endian bytes from
         * position 0, and puts its result back, so that sections launched after this returns see it. Any thread may
         * call it, once, and transfers of different channels may run at the same time.
         */
        void exchange(Consumer<ByteBuffer> collective);
    }

    /**
     * Queues a section. Before it returns, it passes each {@link ExchangeStep} to {@code handOver}, in order and as
     * early as it can. A section is launched again only after its transfers have ended.
     */
    void launch(int section, BiConsumer<ExchangeStep, Transfer> handOver);

    /** Device memory that the program holds beyond the plan's buffers. */
    long workspaceBytes();

    @Override
    void close();
}
