package io.ringfire.internal.train.data;

import io.ringfire.internal.common.Threads;
import io.ringfire.internal.train.run.RankControl;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToIntFunction;

/**
 * Prefetches batches on background threads, within a limit on host memory. If the limit allows, each slot reads a
 * whole block at a time. Otherwise it reads single rows, which is slower.
 */
public final class ReadAhead implements AutoCloseable {
    /** One being read and one in use. */
    public static final int FEWEST_BATCHES = 2;

    /** Reads at once. Remote storage spends most of a read waiting. */
    private static final int READERS = 32;

    private static final long POLL_MILLIS = 100;
    private static final Duration END_WAIT = Duration.ofSeconds(2);

    private record Pending(long batch, Future<RowReader.Rows> rows) {}

    private final RowReader reader;
    private final Shard.Order order;
    private final int slots;
    private final long endRow;
    private final int blockRows;
    private final int depth;
    private final ExecutorService thread = Threads.single("ringfire-read-ahead");
    private final ExecutorService readers = Threads.pool("ringfire-reader", READERS);
    private final AtomicLong rowsRead = new AtomicLong();
    private final Deque<Pending> pending = new ArrayDeque<>();
    private final Deque<RowReader.Rows> free = new ArrayDeque<>();

    /** Each slot's block and its first row. Only the assembling thread assigns them. */
    private final List<RowReader.Rows> blocks = new ArrayList<>();

    private final long[] blockStarts;

    ReadAhead(RowReader reader, Shard.Order order, int slots, long endRow, long hostBytes) {
        this.reader = reader;
        this.order = order;
        this.slots = slots;
        this.endRow = endRow;
        long batches = hostBytes / (slots * reader.rowBytes());
        blockRows = batches >= order.blockRows() + FEWEST_BATCHES ? order.blockRows() : 1;
        // All slots need new blocks at about the same step, so the lead must outlast a block.
        depth = (int) Math.max(FEWEST_BATCHES, Math.min(batches - blockRows, blockRows + FEWEST_BATCHES));
        blockStarts = new long[slots];
        Arrays.fill(blockStarts, -1);
    }

    /** Lends a batch to the user, and returns the user's result. Asking out of order works, but loses the lead. */
    int use(long batch, RankControl control, ToIntFunction<RowReader.Rows> user) {
        while (!pending.isEmpty() && pending.element().batch() != batch) {
            free.add(await(pending.remove(), control));
        }
        for (long next = pending.isEmpty() ? batch : pending.getLast().batch() + 1;
                pending.size() < depth && next <= order.lastBatch();
                next++) {
            long[] rows = order.rows(next);
            RowReader.Rows target = free.isEmpty() ? reader.allocate(slots) : free.remove();
            pending.add(new Pending(next, thread.submit(() -> assemble(rows, target))));
        }
        RowReader.Rows ready = await(pending.remove(), control);
        int result = user.applyAsInt(ready);
        free.add(ready);
        return result;
    }

    private RowReader.Rows assemble(long[] rows, RowReader.Rows target) {
        List<Future<?>> reads = new ArrayList<>();
        for (int slot = 0; slot < rows.length; slot++) {
            if (blockRows == 1) {
                reads.add(read(rows[slot], target.row(slot)));
                continue;
            }
            if (blocks.size() == slot) {
                blocks.add(reader.allocate(blockRows));
            }
            long start = order.blockStart(slot, rows[slot]);
            if (blockStarts[slot] != start) {
                blockStarts[slot] = start;
                reads.add(read(start, blocks.get(slot)));
            }
        }
        try {
            for (Future<?> read : reads) {
                read.get();
            }
        } catch (InterruptedException | ExecutionException e) {
            throw Threads.unchecked(e, "rows were being read");
        }
        for (int slot = 0; slot < rows.length && blockRows > 1; slot++) {
            target.copy(slot, blocks.get(slot), (int) (rows[slot] - blockStarts[slot]));
        }
        return target;
    }

    private Future<?> read(long start, RowReader.Rows block) {
        return readers.submit(() -> {
            reader.read(start, (int) Math.min(blockRows, endRow - start), block);
            rowsRead.incrementAndGet();
        });
    }

    /** Slow storage counts as advancing for as long as rows still come. */
    private RowReader.Rows await(Pending batch, RankControl control) {
        long seen = rowsRead.get();
        while (true) {
            try {
                return batch.rows().get(POLL_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException stillReading) {
                if (rowsRead.get() == seen) {
                    control.waiting();
                } else {
                    seen = rowsRead.get();
                    control.advanced(RankControl.Phase.LOADING);
                }
            } catch (InterruptedException | ExecutionException e) {
                throw Threads.unchecked(e, "rows were being read");
            }
        }
    }

    @Override
    public void close() {
        Threads.stop(thread, END_WAIT);
        Threads.stop(readers, END_WAIT);
    }
}
