package io.ringfire.internal.train.run;

/** Training met a NaN or an infinity. No weight was changed by it. Every rank throws the same one. */
public final class NonFiniteException extends RuntimeException {
    /** Where the value came from. */
    public enum Origin {
        DATA,
        DIVERGENCE,
        DEVICE
    }

    private final Origin origin;
    private final int rank;

    public NonFiniteException(Origin origin, int rank, String message) {
        super(message);
        this.origin = origin;
        this.rank = rank;
    }

    public Origin origin() {
        return origin;
    }

    /** The rank on which it first appeared, or -1 if that is not known. */
    public int rank() {
        return rank;
    }
}
