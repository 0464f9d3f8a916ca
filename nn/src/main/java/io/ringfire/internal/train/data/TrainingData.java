package io.ringfire.internal.train.data;

import java.util.Map;

/**
 * The rows to train on, and the named sets to score after each epoch.
 *
 * @param memoryCap the bytes of rows that a rank may hold; if its share is larger, or too large for its device, it streams
 */
public record TrainingData(RowSource train, Map<String, RowSource> heldOut, long memoryCap) {
    public TrainingData(RowSource train, Map<String, RowSource> heldOut) {
        this(train, heldOut, Long.MAX_VALUE);
    }
}
