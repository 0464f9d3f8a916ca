package io.ringfire.internal.datasets;

import java.util.Arrays;
import org.apache.commons.codec.digest.MurmurHash3;

/**
 * The order of rows in a split. The hash is part of the format: the first half of MurmurHash3 x64 128 with seed 0.
 * Hashes compare as signed and content as unsigned, which is how Spark SQL sorts a long and a binary column.
 */
public final class RowHash {
    private RowHash() {}

    public static long of(byte[] content) {
        return wide(content)[0];
    }

    /** Both halves, which fingerprints sum. */
    static long[] wide(byte[] content) {
        return MurmurHash3.hash128x64(content);
    }

    /** The total order of rows: by hash, then content, then id. */
    public static int compare(long hashA, byte[] contentA, long idA, long hashB, byte[] contentB, long idB) {
        if (hashA != hashB) {
            return Long.compare(hashA, hashB);
        }
        int byContent = Arrays.compareUnsigned(contentA, contentB);
        return byContent != 0 ? byContent : Long.compare(idA, idB);
    }

    /** Cuts the hashes into equal ranges, so a greater hash is never in an earlier partition. */
    public static int partitionOf(long hash, int partitions) {
        if (partitions < 1) {
            throw new IllegalArgumentException("partitions is " + partitions + "; it must be at least 1");
        }
        long rank = (hash ^ Long.MIN_VALUE) >>> 32;
        return (int) ((rank * partitions) >>> 32);
    }
}
