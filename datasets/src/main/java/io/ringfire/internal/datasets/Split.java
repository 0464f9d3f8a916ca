package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rows kept for one purpose, in the order of its partitions.
 *
 * @param fingerprint depends on the layout and the rows' contents alone: not on ids, nor on the cut into partitions
 * @param statistics by column name
 * @param labelRange null unless there is an integer label column
 */
public record Split(
        List<Partition> partitions,
        String fingerprint,
        Map<String, ColumnStatistics> statistics,
        @Nullable LabelRange labelRange)
        implements Serializable {
    public static final String TRAIN = "train";
    public static final String VALIDATION = "validation";
    public static final String TEST = "test";

    public Split {
        partitions = List.copyOf(partitions);
        statistics = Collections.unmodifiableMap(new LinkedHashMap<>(statistics));
    }

    public long rows() {
        return partitions.stream().mapToLong(Partition::rows).sum();
    }

    public ColumnStatistics statistics(String column) {
        ColumnStatistics found = statistics.get(column);
        if (found == null) {
            throw new DataException("there is no column '%s'; use one of %s".formatted(column, statistics.keySet()));
        }
        return found;
    }
}
