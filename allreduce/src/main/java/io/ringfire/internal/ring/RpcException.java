package io.ringfire.internal.ring;

import org.jspecify.annotations.Nullable;

/** A request on the driver channel that got no answer. */
public final class RpcException extends RuntimeException {
    public enum Reason {
        /** No answer came in time. The request may yet be handled. */
        TIMEOUT,
        /** The server cannot be reached, refused this client, or has gone. */
        CONNECTION,
        /** The server's handler threw. The connection is still good. */
        HANDLER,
        /** The calling thread was interrupted, and still is. */
        INTERRUPTED
    }

    private final Reason reason;

    RpcException(Reason reason, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
