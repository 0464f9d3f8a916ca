package io.ringfire.internal.cuda;

import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.common.Resources;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A block of device memory. Every access is checked, since the device would not notice a stray one. */
final class CudaMemory implements Memory {
    private final Resources resources = new Resources();
    private final PinnedCopier staging;
    private final long address;
    private final long bytes;
    private boolean closed;

    CudaMemory(Driver driver, Driver.Queue queue, PinnedCopier staging, long bytes) {
        this.staging = staging;
        this.bytes = bytes;
        long size = Math.max(1, bytes);
        address = resources.own(driver.new Block(size)).address();
        resources.own(queue::await);
        resources.closeOnFailure(() -> {
            queue.zero(address, size);
            return address;
        });
    }

    /** The device's address for that many bytes from an offset. */
    long address(long offset, long length) {
        if (closed) {
            throw new IllegalStateException("device memory was used after it was closed");
        }
        return address + Objects.checkFromIndexSize(offset, length, bytes);
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public void write(long offset, ByteBuffer source) {
        staging.write(address(offset, source.remaining()), source);
    }

    @Override
    public Pending read(long offset, ByteBuffer target) {
        return staging.read(address(offset, target.remaining()), target);
    }

    @Override
    public void close() {
        closed = true;
        resources.close();
    }
}
