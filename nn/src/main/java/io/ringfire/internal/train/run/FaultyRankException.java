package io.ringfire.internal.train.run;

/** A device or a link gave a wrong answer. */
public final class FaultyRankException extends RuntimeException {
    private final int rank;

    public FaultyRankException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** The rank at fault, or -1 if that cannot be told. */
    public int rank() {
        return rank;
    }
}
