package io.ringfire.internal.datasets;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Random access to the rows of a split, numbered from 0 across its partitions. For one thread at a time. */
public final class SplitReader implements AutoCloseable {
    static final int MAX_OPEN_FILES = 64;

    private final FileSystem fs;
    private final Path folder;
    private final RowLayout layout;
    private final ArrowLayout arrowLayout;
    private final List<Partition> partitions;

    /** Each partition's first row, then the row count. */
    private final long[] firstRows;

    private final Map<Integer, PartitionFile> files = new HashMap<>();

    /** The files that may hold a descriptor, least recently used first. */
    private final Set<PartitionFile> open = new LinkedHashSet<>();

    private final byte[] scratch = new byte[PartitionFile.SCRATCH_BYTES];
    private boolean closed;

    SplitReader(FileSystem fs, Path folder, RowLayout layout, List<Partition> partitions) {
        this.fs = fs;
        this.folder = folder;
        this.layout = layout;
        this.partitions = partitions;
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
        int step = Math.min(count, PartitionFile.SCRATCH_BYTES / Long.BYTES);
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
            file(index).read(field, row - firstRows[index], rows, target, scratch);
            row += rows;
        }
    }

    PartitionFile file(int index) {
        PartitionFile file =
                files.computeIfAbsent(index, i -> new PartitionFile(fs, folder, arrowLayout, partitions.get(i)));
        open.remove(file);
        open.add(file);
        if (open.size() > MAX_OPEN_FILES) {
            PartitionFile eldest = open.iterator().next();
            open.remove(eldest);
            eldest.close();
        }
        return file;
    }

    @Override
    public void close() {
        closed = true;
        RuntimeException failure = null;
        for (PartitionFile file : open) {
            try {
                file.close();
            } catch (RuntimeException e) {
                if (failure == null) {
                    failure = e;
                } else {
                    failure.addSuppressed(e);
                }
            }
        }
        open.clear();
        if (failure != null) {
            throw failure;
        }
    }
}
