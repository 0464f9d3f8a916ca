package io.ringfire.internal.cuda;

import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.common.Resources;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Copies between Java buffers and the device in stream order, through a ring buffer of pinned memory. A copy blocks
 * only if the next slot of the ring is still in use.
 */
final class PinnedCopier {
    private static final int SLOTS = 32;
    private static final int SLOT_BYTES = 256 << 10;
    static final int PINNED_BYTES = SLOTS * SLOT_BYTES;

    /** One use of a slot. */
    private final class Copy {
        private final int slot;
        private final @Nullable ByteBuffer target;
        private boolean ended;

        Copy(int slot, @Nullable ByteBuffer target) {
            this.slot = slot;
            this.target = target;
        }

        void await() {
            if (ended) {
                return;
            }
            if (closed) {
                throw new IllegalStateException("a read was awaited after its backend was closed");
            }
            events.get(slot).await();
            if (target != null) {
                target.put(pinned.bytes(slot * SLOT_BYTES, target.remaining()));
            }
            ended = true;
            copies[slot] = null;
        }
    }

    private final Driver.Queue queue;
    private final Driver.Pinned pinned;
    private final List<Driver.Event> events;
    private final @Nullable Copy[] copies = new Copy[SLOTS];
    private int next;
    private boolean closed;

    PinnedCopier(Driver driver, Driver.Queue queue, Resources owner) {
        this.queue = queue;
        pinned = owner.own(driver.new Pinned(PINNED_BYTES));
        events = Stream.generate(() -> owner.own(driver.new Event()))
                .limit(SLOTS)
                .toList();
        owner.own(() -> {
            closed = true;
            queue.await();
        });
    }

    void write(long address, ByteBuffer source) {
        int done = 0;
        while (done < source.remaining()) {
            int bytes = Math.min(SLOT_BYTES, source.remaining() - done);
            int slot = takeSlot();
            pinned.bytes(slot * SLOT_BYTES, bytes).put(source.slice(source.position() + done, bytes));
            queue.upload(address + done, pinned, slot * SLOT_BYTES, bytes);
            mark(slot, null);
            done += bytes;
        }
    }

    Memory.Pending read(long address, ByteBuffer target) {
        List<Copy> parts = new ArrayList<>();
        int done = 0;
        while (done < target.remaining()) {
            int bytes = Math.min(SLOT_BYTES, target.remaining() - done);
            int slot = takeSlot();
            queue.download(pinned, slot * SLOT_BYTES, address + done, bytes);
            parts.add(mark(slot, target.slice(target.position() + done, bytes)));
            done += bytes;
        }
        return () -> parts.forEach(Copy::await);
    }

    /** A read that nobody has awaited yet is delivered before its slot is used again. */
    private int takeSlot() {
        int slot = next;
        next = (next + 1) % SLOTS;
        Copy last = copies[slot];
        if (last != null) {
            last.await();
        }
        return slot;
    }

    private Copy mark(int slot, @Nullable ByteBuffer target) {
        queue.record(events.get(slot));
        Copy copy = new Copy(slot, target);
        copies[slot] = copy;
        return copy;
    }
}
