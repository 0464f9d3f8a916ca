package io.ringfire.internal.datasets;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Writes one partition file, replacing any that an earlier attempt left. With no rows it makes no file, and closing it
 * unfinished removes the file. For one thread.
 */
public final class PartitionWriter implements AutoCloseable {
    static final int BATCH_BYTES = 2 << 20;

    private final FileSystem fs;
    private final Path file;
    private final RowLayout layout;
    private final int batchBytes;
    private final PartitionSummary.Builder summary;
    private final byte[] lastContent;
    private long lastHash;
    private long lastId;
    private @Nullable ArrowOutput output;
    private boolean closed;

    /** The file must lie directly in the folder by the time that the manifest is written. */
    public PartitionWriter(Configuration conf, Path file, RowLayout layout) {
        this(conf, file, layout, BATCH_BYTES);
    }

    PartitionWriter(Configuration conf, Path file, RowLayout layout, int batchBytes) {
        this.fs = Storage.of(conf, file);
        this.file = file;
        this.layout = layout;
        this.batchBytes = batchBytes;
        summary = new PartitionSummary.Builder(file.getName(), layout);
        lastContent = new byte[layout.width()];
    }

    /** Rows must come in the order of {@link RowHash#compare}. The caller may reuse the array. */
    public void append(long id, byte[] content) {
        requireOpen();
        if (content.length != lastContent.length) {
            throw new DataException("row %s has %s bytes but its columns (%s) need %s; give every row the same shape"
                    .formatted(id, content.length, layout, lastContent.length));
        }
        long[] hash = RowHash.wide(content);
        if (output != null && RowHash.compare(lastHash, lastContent, lastId, hash[0], content, id) > 0) {
            throw new IllegalStateException(
                    "%s: row %s came after row %s; sort rows with RowHash.compare".formatted(file, id, lastId));
        }
        try {
            if (output == null) {
                output = open();
            }
            output.append(id, content);
        } catch (IOException | FSError e) {
            throw writeFailure(e);
        }
        summary.add(id, content, hash);
        lastHash = hash[0];
        lastId = id;
        System.arraycopy(content, 0, lastContent, 0, content.length);
    }

    private RuntimeException writeFailure(Throwable cause) {
        return Storage.isFull(cause)
                ? new DataException(
                        "cannot write " + file
                                + ", as its disk or quota is full; make room, or choose another folder (for a fit, with spark.ringfire.stagingDir)",
                        cause)
                : Storage.failure("write", file, cause);
    }

    private ArrowOutput open() throws IOException {
        return new ArrowOutput(fs.create(file, true, 64 << 10), layout, batchBytes);
    }

    /** Completes and closes the file. */
    public PartitionSummary finish() {
        requireOpen();
        if (output == null) {
            closed = true;
            return summary.build(0, 0);
        }
        try {
            long checksum = output.finish();
            output.close();
            closed = true;
            return summary.build(output.bytesWritten(), checksum);
        } catch (IOException | FSError e) {
            throw writeFailure(e);
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the writer of " + file + " is closed");
        }
    }

    @Override
    public void close() {
        ArrowOutput unfinished = closed ? null : output;
        closed = true;
        if (unfinished == null) {
            return;
        }
        try {
            try {
                unfinished.close();
            } finally {
                fs.delete(file, false);
            }
        } catch (IOException | FSError e) {
            throw Storage.failure("discard", file, e);
        }
    }
}
