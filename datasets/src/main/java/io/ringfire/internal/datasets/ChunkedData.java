package io.ringfire.internal.datasets;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * A source of rows that is not yet a Ringfire folder.
 *
 * @param name for logs, such as "CIFAR-10"
 * @param splits each split's chunks in source order; ids count from 0 in each split
 */
public record ChunkedData(String name, RowLayout layout, List<String> classNames, Map<String, List<RowChunk>> splits) {
    public ChunkedData {
        classNames = List.copyOf(classNames);
        Map<String, List<RowChunk>> copy = new LinkedHashMap<>();
        splits.forEach((split, chunks) -> copy.put(split, List.copyOf(chunks)));
        splits = Collections.unmodifiableMap(copy);
    }

    public List<RowChunk> chunks(String split) {
        List<RowChunk> chunks = splits.get(split);
        if (chunks == null) {
            throw new DataException("%s has no split '%s'; use one of %s".formatted(name, split, splits.keySet()));
        }
        return chunks;
    }

    public long rows(String split) {
        return chunks(split).stream().mapToLong(RowChunk::count).sum();
    }

    /** Reads a whole split into memory. */
    public List<PackedRow> read(Configuration conf, String split) {
        return chunks(split).stream()
                .flatMap(chunk -> chunk.read(conf).stream())
                .toList();
    }

    /** Writes a Ringfire folder in this process, with all rows in memory. */
    public RingfireFolder write(Configuration conf, Path folder, int partitions) {
        Map<String, List<PackedRow>> rows = new LinkedHashMap<>();
        splits.keySet().forEach(split -> rows.put(split, read(conf, split)));
        return RingfireFolder.write(conf, folder, layout, classNames, rows, partitions);
    }
}
