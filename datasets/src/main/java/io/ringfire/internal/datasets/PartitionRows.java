package io.ringfire.internal.datasets;

import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** The rows of one partition file, in order, with one record batch in memory at a time. For one thread. */
public final class PartitionRows implements Iterator<PackedRow>, AutoCloseable {
    private final SplitReader reader;
    private final RowLayout layout;
    private final long[] ids;
    private final List<ByteBuffer> columns;
    private long row;

    public static PartitionRows open(Configuration conf, Path folder, RowLayout layout, Partition partition) {
        return new PartitionRows(SplitReader.of(conf, folder, layout, partition), layout);
    }

    private PartitionRows(SplitReader reader, RowLayout layout) {
        this.reader = reader;
        this.layout = layout;
        int batchRows = (int) Math.min(reader.rows(), reader.file(0).batchRows());
        ids = new long[batchRows];
        columns = layout.columns().stream()
                .map(column -> ByteBuffer.allocate(batchRows * column.width()))
                .toList();
    }

    @Override
    public boolean hasNext() {
        return row < reader.rows();
    }

    @Override
    public PackedRow next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        int index = (int) (row % ids.length);
        if (index == 0) {
            int count = (int) Math.min(ids.length, reader.rows() - row);
            reader.readIds(row, count, ids);
            for (int i = 0; i < columns.size(); i++) {
                reader.read(
                        layout.columns().get(i).name(),
                        row,
                        count,
                        columns.get(i).clear());
            }
        }
        byte[] content = new byte[layout.width()];
        ByteBuffer view = RowLayout.view(content);
        for (int i = 0; i < columns.size(); i++) {
            int width = layout.columns().get(i).width();
            view.put(columns.get(i).slice(index * width, width));
        }
        row++;
        return new PackedRow(ids[index], content);
    }

    @Override
    public void close() {
        reader.close();
    }
}
