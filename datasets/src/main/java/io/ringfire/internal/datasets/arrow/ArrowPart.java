package io.ringfire.internal.datasets.arrow;

import io.ringfire.internal.datasets.DataException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * What one task reads: a range of a file's record batches, or a whole stream.
 *
 * @param fileBytes the file's length when it was listed
 * @param endBatch exclusive; {@link Integer#MAX_VALUE} for a stream
 * @param bytes roughly what the part takes on disk
 * @param ignored the file's columns that are not in the schema
 */
public record ArrowPart(
        Path file, long fileBytes, int firstBatch, int endBatch, long bytes, TableSchema schema, Set<String> ignored)
        implements Serializable {
    /** Reads every column of the schema. */
    public ArrowRows open(Configuration conf) {
        return ArrowRows.open(
                conf, this, IntStream.range(0, schema.columns().size()).boxed().toList());
    }

    /** Reads these columns, in this order, and no byte of the others. With none, it gives an empty list for each row. */
    public ArrowRows open(Configuration conf, List<String> columns) {
        List<String> names = schema.names();
        List<Integer> indices = new ArrayList<>();
        for (String column : columns) {
            int index = names.indexOf(column);
            if (index < 0) {
                throw new DataException("%s has no column '%s'; name one of %s".formatted(file, column, names));
            }
            if (index != names.lastIndexOf(column)) {
                throw new DataException(
                        "%s has several columns named '%s'; give them distinct names".formatted(file, column));
            }
            indices.add(index);
        }
        return ArrowRows.open(conf, this, indices);
    }
}
