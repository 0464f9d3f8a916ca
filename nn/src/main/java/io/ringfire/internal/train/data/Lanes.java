package io.ringfire.internal.train.data;

import io.ringfire.internal.common.CounterRandom;

/**
 * Decides which row fills each slot of each step. The rows are divided into contiguous ranges, called lanes, one for
 * each slot of the global batch; longer lanes come first. A rank owns a range of slots, and therefore a range of rows.
 * Each epoch shuffles the blocks of a lane, and then the rows in each block.
 */
public record Lanes(long rows, int batchSize, int blockRows, CounterRandom random) {
    private static final int BLOCK_BYTES = 128 << 10;

    public static Lanes of(long rows, int batchSize, long rowBytes, long seed) {
        return new Lanes(
                rows, batchSize, (int) Math.max(1, BLOCK_BYTES / rowBytes), new CounterRandom(seed).fork("order"));
    }

    /** The first row of a lane; for any lane past the last, the number of rows. */
    long start(int lane) {
        return lane >= batchSize ? rows : lane * (rows / batchSize) + Math.min(lane, rows % batchSize);
    }

    /** How many lanes still have a row at that step of an epoch, counted from 0. They are the first ones. */
    int realRows(long step) {
        return (int) Math.min(batchSize, rows - step * batchSize);
    }

    /** A lane's rows in one epoch's order, as offsets from its start. */
    public int[] order(int lane, int epoch) {
        int length = Math.toIntExact(start(lane + 1) - start(lane));
        CounterRandom stream = random.fork(epoch).fork(lane);
        int[] order = new int[length];
        int next = 0;
        for (int block : stream.permutation((length + blockRows - 1) / blockRows)) {
            int first = block * blockRows;
            for (int row : stream.fork(block).permutation(Math.min(blockRows, length - first))) {
                order[next++] = first + row;
            }
        }
        return order;
    }
}
