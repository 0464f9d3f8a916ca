package io.ringfire.internal.data.source;

import io.ringfire.internal.datasets.ChunkedData;
import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.RowChunk;
import io.ringfire.internal.datasets.RowLayout;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A split of CIFAR files, with a slice for each chunk. */
record ChunkListing(ChunkedData data, String split) implements Listing {
    @Override
    public StructType schema() {
        return PackedColumns.schema(data.layout(), data.classNames());
    }

    @Override
    public long bytes() {
        return data.rows(split) * data.layout().width();
    }

    @Override
    public List<ScanPartition> slices(long targetBytes) {
        return data.chunks(split).stream()
                .<ScanPartition>map(chunk -> new Chunk(data.layout(), chunk))
                .toList();
    }

    private record Chunk(RowLayout layout, RowChunk chunk) implements ScanPartition {
        @Override
        public Rows open(Configuration conf, List<String> columns) {
            return new Rows(
                    chunk.read(conf).stream()
                            .map(row -> columns.stream()
                                    .<@Nullable Object>map(name -> value(row, name))
                                    .toList())
                            .iterator(),
                    () -> {});
        }

        private Object value(PackedRow row, String name) {
            return name.equals(RowLayout.ID)
                    ? row.id()
                    : PackedColumns.value(layout.column(name), RowLayout.view(row.content()), layout.offset(name));
        }
    }
}
