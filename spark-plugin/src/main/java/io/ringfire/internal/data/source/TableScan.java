package io.ringfire.internal.data.source;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;

/** One query's scan of a table. It reads only the columns needed, in partitions that keep the order of the rows. */
final class TableScan implements SupportsPushDownRequiredColumns, Scan, Batch {
    private final SerializableConfiguration hadoop;
    private final Map<String, Listing> splits;
    private final long sliceBytes;
    private StructType schema;

    TableScan(SerializableConfiguration hadoop, Map<String, Listing> splits, long sliceBytes, StructType schema) {
        this.sliceBytes = sliceBytes;
        this.hadoop = hadoop;
        this.splits = splits;
        this.schema = schema;
    }

    /** A struct is read whole, even if only some of its fields are needed. */
    @Override
    public void pruneColumns(StructType required) {
        List<String> names = List.of(required.fieldNames());
        schema = new StructType(Arrays.stream(schema.fields())
                .filter(field -> names.contains(field.name()))
                .toArray(StructField[]::new));
    }

    @Override
    public Scan build() {
        return this;
    }

    @Override
    public StructType readSchema() {
        return schema;
    }

    @Override
    public String description() {
        return RingfireTable.FORMAT;
    }

    @Override
    public Batch toBatch() {
        return this;
    }

    @Override
    public InputPartition[] planInputPartitions() {
        return splits.entrySet().stream()
                .flatMap(split ->
                        split.getValue().slices(sliceBytes).stream().map(slice -> new Part(split.getKey(), slice)))
                .toArray(InputPartition[]::new);
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
        return new Readers(
                hadoop,
                List.of(schema.fieldNames()),
                splits.keySet().stream().skip(1).toList());
    }

    private record Part(String split, ScanPartition slice) implements InputPartition {}

    /** The columns that mark a split come after all the others. */
    private record Readers(SerializableConfiguration hadoop, List<String> columns, List<String> marks)
            implements PartitionReaderFactory {
        @Override
        public PartitionReader<InternalRow> createReader(InputPartition partition) {
            Part part = (Part) partition;
            List<String> stored =
                    columns.stream().filter(name -> !marks.contains(name)).toList();
            ScanPartition.Rows rows = part.slice().open(hadoop.value(), stored);
            Iterator<? extends List<@Nullable Object>> values = rows.values();
            return new PartitionReader<>() {
                private @Nullable InternalRow current;

                @Override
                public boolean next() {
                    if (!values.hasNext()) {
                        return false;
                    }
                    Object[] row = values.next().toArray(new Object[columns.size()]);
                    for (int i = stored.size(); i < row.length; i++) {
                        row[i] = columns.get(i).equals(part.split());
                    }
                    current = new GenericInternalRow(row);
                    return true;
                }

                @Override
                public InternalRow get() {
                    return requireNonNull(current);
                }

                @Override
                public void close() {
                    rows.release().run();
                }
            };
        }
    }
}
