package io.ringfire.internal.cuda.kernel;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Slice;
import java.util.List;

/**
 * How a block's threads cover a table of positions by channels. A thread takes {@code lanes} neighbouring channels,
 * {@code across} neighbouring threads take neighbouring lanes, and there are {@code down} such rows of threads.
 */
record BlockTiling(int lanes, int across, int down, int columnBlocks) {
    static final int BLOCK_THREADS = 256;
    static final int MAX_LANES = 8;

    /** As many lanes as make 16 bytes of the narrowest tensor, if they divide the channels. */
    static int lanes(int channels, List<Slice> tensors) {
        int narrowest =
                tensors.stream().mapToInt(slice -> slice.type().bytes()).min().orElse(Float.BYTES);
        return Math.min(Integer.lowestOneBit(channels), Math.min(MAX_LANES, VectorAccess.PACK_BYTES / narrowest));
    }

    /** Blocks are at most {@code maxAcross} threads wide, unless there are too few positions to fill them. */
    static BlockTiling of(long positions, int channels, int lanes, int maxAcross) {
        int columns = channels / lanes;
        int down = (int) Math.min(positions, BLOCK_THREADS / Math.min(columns, maxAcross));
        int columnBlocks = (int) ceil(columns, BLOCK_THREADS / down);
        return new BlockTiling(lanes, (int) ceil(columns, columnBlocks), down, columnBlocks);
    }

    /** Whole rows of channels in a block, where they fit. */
    static BlockTiling of(Domain domain, int lanes) {
        return of(positions(domain), domain.c(), lanes, BLOCK_THREADS);
    }

    static long positions(Domain domain) {
        return domain.points() / domain.c();
    }

    static long ceil(long value, long divisor) {
        return (value + divisor - 1) / divisor;
    }

    /** The grid's size if each thread visits that many positions. */
    long blocks(long positions, int perThread) {
        return ceil(positions, (long) down * perThread) * columnBlocks;
    }

    KernelLaunch launch(KernelTemplate source, long blocks) {
        return source.constant("LANES", lanes)
                .constant("ACROSS", across)
                .constant("DOWN", down)
                .constant("COLUMN_BLOCKS", columnBlocks)
                .launch(blocks, across * down);
    }
}
