package io.ringfire.internal.train.data;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.train.run.RankControl;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The range of rows that one rank works on. They are copied to the device either all at once or a batch at a time, and
 * the device sees the same bytes in both cases.
 */
public final class Shard implements AutoCloseable {
    private static final int CHUNK_BYTES = 8 << 20;

    /** The rows of each batch, by the batch's number. */
    public interface Order {
        long[] rows(long batch);

        long lastBatch();

        /** The first row of the block that a row lies in; a slot uses up one block before it starts another. */
        long blockStart(int slot, long row);

        int blockRows();
    }

    private final RowReader reader;
    private final long firstRow;
    private final long endRow;
    private final StoredRows stored;
    private final @Nullable ReadAhead stream;

    /** Of each resident row of ids; empty if there are none. */
    private final int[] lengths;

    private Shard(RowReader reader, long firstRow, long endRow, long capacity, @Nullable ReadAhead stream) {
        this.reader = reader;
        this.firstRow = firstRow;
        this.endRow = endRow;
        this.stream = stream;
        stored = reader.stored(capacity);
        lengths = new int[stream == null && stored.length() > 0 ? Math.toIntExact(capacity) : 0];
    }

    public static Shard resident(RowReader reader, long firstRow, long endRow) {
        return new Shard(reader, firstRow, endRow, endRow - firstRow, null);
    }

    /** {@code order} becomes the stream's own, as it runs ahead of the trainer. */
    public static Shard streamed(RowReader reader, long firstRow, long endRow, int slots, Order order, long hostBytes) {
        return new Shard(reader, firstRow, endRow, slots, new ReadAhead(reader, order, slots, endRow, hostBytes));
    }

    public StoredRows stored() {
        return stored;
    }

    public boolean isStreamed() {
        return stream != null;
    }

    public long id(long row) {
        return reader.id(row);
    }

    public long deviceBytes() {
        return Math.max(1, stored.capacity()) * reader.deviceRowBytes();
    }

    /** Copies resident rows to the device. */
    public void load(Workspace workspace, RankControl control) {
        if (stream != null) {
            return;
        }
        int chunkRows = (int) Math.max(1, Math.min(endRow - firstRow, CHUNK_BYTES / reader.rowBytes()));
        RowReader.Rows chunk = reader.allocate(chunkRows);
        for (long row = firstRow; row < endRow; row += chunkRows) {
            int count = (int) Math.min(chunkRows, endRow - row);
            reader.read(row, count, chunk);
            chunk.upload(count, workspace, reader.columns(stored), row - firstRow);
            for (int i = 0; i < count && lengths.length > 0; i++) {
                lengths[(int) (row - firstRow) + i] = chunk.length(i);
            }
            control.advanced(RankControl.Phase.LOADING);
        }
    }

    /** Points the slots at a batch's rows, and returns the length of the longest. If the rows are streamed, it first copies them to the device. */
    public int pick(long batch, long[] rows, StepInputs stepInputs, Workspace workspace, RankControl control) {
        stepInputs.pickRange(0, rows.length);
        reader.crops()
                .ifPresent(crops -> IntStream.range(0, rows.length).forEach(slot -> crops.centre(stepInputs, slot)));
        if (stream != null) {
            return stream.use(batch, control, ready -> {
                ready.upload(rows.length, workspace, reader.columns(stored), 0);
                return IntStream.range(0, rows.length).map(ready::length).max().orElse(0);
            });
        }
        int longest = 0;
        for (int slot = 0; slot < rows.length; slot++) {
            int row = Math.toIntExact(rows[slot] - firstRow);
            stepInputs.pick(slot, GatherStep.ROW, row);
            longest = lengths.length == 0 ? 0 : Math.max(longest, lengths[row]);
        }
        return longest;
    }

    /** The ids of the first few rows that hold a NaN or an infinity, found by reading the source again. */
    public long[] nonFiniteIds(int most) {
        RowReader.Rows one = reader.allocate(1);
        return LongStream.range(firstRow, endRow)
                .filter(row -> {
                    reader.read(row, 1, one);
                    return !one.isFinite();
                })
                .limit(most)
                .map(reader::id)
                .toArray();
    }

    @Override
    public void close() {
        if (stream != null) {
            stream.close();
        }
    }
}
