package io.ringfire.internal.backend;

/**
 * Limits the free memory that a backend reports. Freed memory is not given back to the limit, so use one for each
 * workspace.
 */
public final class CappedBackend extends ForwardingBackend {
    private final String capName;
    private long left;

    /** Closing it leaves the backend open. */
    public CappedBackend(Backend backend, long capBytes, String capName) {
        super(backend);
        this.capName = capName;
        left = capBytes;
    }

    @Override
    public String description() {
        return super.description() + ", under " + capName + ",";
    }

    @Override
    public long availableBytes() {
        return Math.min(Math.max(0, left), super.availableBytes());
    }

    @Override
    public Memory allocate(long bytes) {
        left -= bytes;
        return super.allocate(bytes);
    }

    @Override
    public void close() {}
}
