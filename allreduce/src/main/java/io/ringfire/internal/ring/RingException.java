package io.ringfire.internal.ring;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The failure of a ring. Every later call on that ring throws the same kind, ranks and message. */
public final class RingException extends RuntimeException {
    public static final int NO_RANK = -1;

    /** The order is part of the wire format. */
    public enum Kind {
        /** A peer made no progress within the timeout. */
        TIMEOUT,
        /** Two ranks are in different calls. */
        MISMATCH,
        /** A frame was damaged on its way. */
        CORRUPTION,
        /** A peer cannot be reached, refused this rank, or has gone. */
        CONNECTION,
        /** A rank was aborted, interrupted or closed. */
        ABORTED
    }

    private final Kind kind;
    private final int rank;
    private final int peer;
    private final int seenBy;

    RingException(Kind kind, int rank, int peer, String message) {
        this(kind, rank, peer, rank, message, null);
    }

    RingException(Kind kind, int rank, int peer, int seenBy, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
        this.rank = rank;
        this.peer = peer;
        this.seenBy = seenBy;
    }

    public Kind kind() {
        return kind;
    }

    /** The rank on which this was thrown. */
    public int rank() {
        return rank;
    }

    /** The other rank concerned, or {@link #NO_RANK}. */
    public int peer() {
        return peer;
    }

    /** The rank that met the failure: {@link #rank()}, unless a peer failed first and passed its reason on. */
    public int seenBy() {
        return seenBy;
    }

    @Override
    public String getMessage() {
        return Objects.requireNonNull(super.getMessage());
    }

    /** The same failure, with the stack of the calling thread. */
    RingException again() {
        return new RingException(kind, rank, peer, seenBy, getMessage(), getCause());
    }
}
