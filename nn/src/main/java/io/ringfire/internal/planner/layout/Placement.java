package io.ringfire.internal.planner.layout;

/**
 * Which slots of the global batch a rank owns. With pipeline stages, "rank" here means a replica. All ranks have the
 * same number of slots, so they run the same shapes in the same memory. Slots past the end of the batch are padding.
 *
 * @param microBatches the equal parts in which a rank works through its slots
 */
public record Placement(int rank, int ranks, int batchSize, int microBatches) {
    public Placement {
        if (rank < 0 || rank >= ranks || batchSize < 1 || microBatches < 1) {
            throw new IllegalArgumentException(
                    "rank " + rank + " of " + ranks + ", batch " + batchSize + " in " + microBatches);
        }
    }

    public Placement(int rank, int ranks, int batchSize) {
        this(rank, ranks, batchSize, 1);
    }

    public static Placement alone(int batchSize) {
        return new Placement(0, 1, batchSize);
    }

    /** The rows in this rank's activations. */
    public int microSlots() {
        return (int) ((batchSize - 1L) / ((long) ranks * microBatches) + 1);
    }

    public int slots() {
        return microSlots() * microBatches;
    }

    public int firstSlot() {
        return rank * slots();
    }

    /** How many of the batch's first {@code realRows} slots are this rank's. */
    public int share(int realRows) {
        return Math.max(0, Math.min(slots(), realRows - firstSlot()));
    }
}
