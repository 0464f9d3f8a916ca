package io.ringfire.internal.cluster;

/** Some workers found no task slot in time. */
public final class TooFewSlotsException extends JobFailedException {
    private final int found;

    TooFewSlotsException(String message, int found) {
        super(message, null);
        this.found = found;
    }

    public int found() {
        return found;
    }
}
