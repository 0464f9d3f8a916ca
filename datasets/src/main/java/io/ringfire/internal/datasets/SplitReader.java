package io.ringfire.internal.datasets;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** Random access to the rows of a split, numbered from 0 across its partitions. Any number of threads may read. */
public final class SplitReader implements AutoCloseable {
    private final FileSystem fs;
    private final OpenFiles streams;
    private final Path folder;
    private final RowLayout layout;
    private final ArrowLayout arrowLayout;
    private final List<Partition> partitions;

    /** Each partition's first row, then the row count. */
    private final long[] firstRows;

    /** Each is set when its file is first read, under a lock on the partition. */
    private final @Nullable PartitionFile[] files;

    private volatile boolean closed;

    SplitReader(FileSystem fs, Path folder, RowLayout layout, List<Partition> partitions) {
        this.fs = fs;
        this.folder = folder;
        this.layout = layout;
        this.partitions = partitions;
        streams = new OpenFiles(fs);
        files = new PartitionFile[partitions.size()];
        arrowLayout = new ArrowLayout(layout);
        firstRows = new long[partitions.size() + 1];
        for (int i = 0; i < partitions.size(); i++) {
            firstRows[i + 1] = firstRows[i] + partitions.get(i).rows();
        }
    }

    /** Reads one partition. It needs no manifest, so that a task is sent only its own. */
    public static SplitReader of(Configuration conf, Path folder, RowLayout layout, Partition partition) {
        return new SplitReader(Storage.of(conf, folder), folder, layout, List.of(partition));
    }

    public long rows() {
        return firstRows[partitions.size()];
    }

    /** Puts a column's little-endian values for count rows at the target's position, and advances that. */
    public void read(String column, long firstRow, int count, ByteBuffer target) {
        int field = layout.indexOf(column) + 1;
        checkRange(firstRow, count);
        long bytes = (long) count * arrowLayout.width(field);
        if (bytes > target.remaining()) {
            throw new IndexOutOfBoundsException("%s rows of '%s' take %s bytes but the target has room for %s"
                    .formatted(count, column, bytes, target.remaining()));
        }
        readField(field, firstRow, count, target);
    }

    /** Puts the ids of count rows at the start of target. */
    public void readIds(long firstRow, int count, long[] target) {
        checkRange(firstRow, count);
        Objects.checkFromIndexSize(0, count, target.length);
        int step = Math.min(count, PartitionFile.READ_BYTES / Long.BYTES);
        ByteBuffer bytes = ByteBuffer.allocate(step * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int done = 0; done < count; ) {
            int rows = Math.min(step, count - done);
            readField(0, firstRow + done, rows, bytes.clear());
            bytes.flip().asLongBuffer().get(target, done, rows);
            done += rows;
        }
    }

    private void checkRange(long firstRow, int count) {
        if (closed) {
            throw new IllegalStateException("the reader of " + folder + " is closed");
        }
        Objects.checkFromIndexSize(firstRow, count, rows());
    }

    private void readField(int field, long firstRow, int count, ByteBuffer target) {
        int found = Arrays.binarySearch(firstRows, firstRow);
        int index = found >= 0 ? found : -found - 2;
        for (long row = firstRow, end = firstRow + count; row < end; index++) {
            int rows = (int) (Math.min(end, firstRows[index + 1]) - row);
            file(index).read(field, row - firstRows[index], rows, target);
            row += rows;
        }
    }

    PartitionFile file(int index) {
        synchronized (partitions.get(index)) {
            PartitionFile file = files[index];
            if (file == null) {
                file = new PartitionFile(fs, streams, folder, arrowLayout, partitions.get(index));
                files[index] = file;
            }
            return file;
        }
    }

    @Override
    public void close() {
        closed = true;
        streams.close();
    }
}
