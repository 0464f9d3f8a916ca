package io.ringfire.internal.data.source;

import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.Partition;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.SplitReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A split of a Ringfire folder, in its stored order. */
record FolderListing(FolderSplit split) implements Listing {
    private static final int BLOCK_BYTES = 2 << 20;
    private static final int MAX_BLOCK_ROWS = 8192;

    @Override
    public StructType schema() {
        return PackedColumns.schema(split.layout(), split.classNames());
    }

    @Override
    public long bytes() {
        return split.rows() * split.layout().width();
    }

    @Override
    public List<ScanPartition> slices(long targetBytes) {
        long step = targetBytes / split.layout().width() + 1;
        List<ScanPartition> slices = new ArrayList<>();
        for (Partition file : split.split().partitions()) {
            for (long first = 0; first < file.rows(); first += step) {
                slices.add(new Range(split.path(), split.layout(), file, first, Math.min(file.rows(), first + step)));
            }
        }
        return slices;
    }

    private record Range(String folder, RowLayout layout, Partition file, long first, long end)
            implements ScanPartition {
        @Override
        public Rows open(Configuration conf, List<String> columns) {
            SplitReader reader = SplitReader.of(conf, new Path(folder), layout, file);
            int step = Math.min(MAX_BLOCK_ROWS, BLOCK_BYTES / layout.width() + 1);
            return new Rows(
                    LongStream.iterate(first, row -> row < end, row -> row + step)
                            .boxed()
                            .flatMap(row -> block(reader, columns, row, (int) Math.min(step, end - row)).stream())
                            .iterator(),
                    reader::close);
        }

        private List<List<@Nullable Object>> block(SplitReader reader, List<String> columns, long row, int count) {
            List<List<?>> values = columns.stream()
                    .<List<?>>map(name -> values(reader, name, row, count))
                    .toList();
            return IntStream.range(0, count)
                    .mapToObj(i -> values.stream()
                            .<@Nullable Object>map(column -> column.get(i))
                            .toList())
                    .toList();
        }

        private List<?> values(SplitReader reader, String name, long row, int count) {
            if (name.equals(RowLayout.ID)) {
                long[] ids = new long[count];
                reader.readIds(row, count, ids);
                return Arrays.stream(ids).boxed().toList();
            }
            Column column = layout.column(name);
            ByteBuffer bytes = RowLayout.view(new byte[count * column.width()]);
            reader.read(name, row, count, bytes);
            return IntStream.range(0, count)
                    .mapToObj(i -> PackedColumns.value(column, bytes, i * column.width()))
                    .toList();
        }
    }
}
