package io.ringfire.internal.cpu;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.plan.Arena;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A block from the C heap, of any size. A buffer spans less than 2 GiB, so Java sees the block through overlapping
 * windows: any run of up to 1 GiB lies whole in the window in which it starts.
 */
final class NativeMemory implements Memory {
    private static final int WINDOW_BITS = 30;
    private static final int WINDOW_STEP = 1 << WINDOW_BITS;
    private static final long HUGE_PAGE = 2 << 20;
    private static final int MADV_HUGEPAGE = 14;
    private static final AtomicLong LIVE_BYTES = new AtomicLong();

    private final long bytes;
    private final long address;
    private final ByteBuffer[] windows;
    private final FloatBuffer[] floatWindows;

    /** What malloc returned; 0 once closed. */
    private long block;

    NativeMemory(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("cannot allocate " + bytes + " bytes");
        }
        this.bytes = bytes;
        block = Native.malloc(bytes + Arena.ALIGNMENT);
        BadInputException.require(
                block != 0,
                "this machine has no room for another %d MiB; lower the batch size or add workers",
                bytes >> 20);
        LIVE_BYTES.addAndGet(bytes);
        address = SharedScratch.aligned(block);
        askForHugePages();
        Pointer start = new Pointer(address);
        start.clear(bytes);
        windows = new ByteBuffer[(int) (bytes >> WINDOW_BITS) + 1];
        Arrays.setAll(windows, i -> {
            long offset = (long) i << WINDOW_BITS;
            return start.getByteBuffer(offset, Math.min(bytes - offset, Integer.MAX_VALUE));
        });
        floatWindows = Arrays.stream(windows).map(ByteBuffer::asFloatBuffer).toArray(FloatBuffer[]::new);
    }

    /** Only a hint, which spares the TLB where the kernel takes it; so its result does not matter. */
    private void askForHugePages() {
        long from = (address + HUGE_PAGE - 1) & -HUGE_PAGE;
        long to = (address + bytes) & -HUGE_PAGE;
        if (from < to) {
            Dnnl.madvise(from, to - from, MADV_HUGEPAGE);
        }
    }

    static long liveBytes() {
        return LIVE_BYTES.get();
    }

    /** Where a byte offset lies in its window. */
    static int inWindow(long offset) {
        return (int) (offset & (WINDOW_STEP - 1));
    }

    ByteBuffer window(long offset) {
        requireOpen();
        return windows[(int) (offset >> WINDOW_BITS)];
    }

    FloatBuffer floatWindow(long offset) {
        requireOpen();
        return floatWindows[(int) (offset >> WINDOW_BITS)];
    }

    long address() {
        requireOpen();
        return address;
    }

    /** The memory itself, as a little-endian buffer. */
    ByteBuffer range(long offset, long length) {
        requireRange(offset, length);
        if (length > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("a buffer cannot span " + length + " bytes");
        }
        return new Pointer(address()).getByteBuffer(offset, length);
    }

    void requireRange(long offset, long length) {
        if (offset < 0 || length > bytes - offset) {
            throw new IndexOutOfBoundsException(length + " bytes at " + offset + " do not fit a block of " + bytes);
        }
    }

    private void requireOpen() {
        if (block == 0) {
            throw new IllegalStateException("the memory has been closed");
        }
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public void write(long offset, ByteBuffer source) {
        range(offset, source.remaining()).put(0, source, source.position(), source.remaining());
    }

    @Override
    public Pending read(long offset, ByteBuffer target) {
        target.put(target.position(), range(offset, target.remaining()), 0, target.remaining());
        return () -> {};
    }

    @Override
    public void close() {
        if (block != 0) {
            Native.free(block);
            block = 0;
            LIVE_BYTES.addAndGet(-bytes);
        }
    }
}
