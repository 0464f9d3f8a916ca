package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * What a Ringfire folder holds.
 *
 * @param classNames by label value; empty where the classes have no names
 */
public record Manifest(RowLayout layout, List<String> classNames, Map<String, Split> splits) implements Serializable {
    public static final String FILE = "_ringfire.json";

    public Manifest {
        classNames = List.copyOf(classNames);
        splits = Collections.unmodifiableMap(new LinkedHashMap<>(splits));
        if (splits.isEmpty()) {
            throw new DataException("the data has no split; give it at least one");
        }
        Set<String> files = new HashSet<>();
        for (Map.Entry<String, Split> entry : splits.entrySet()) {
            check(entry.getKey(), entry.getValue(), layout, classNames.size());
            for (Partition partition : entry.getValue().partitions()) {
                if (!files.add(partition.file())) {
                    throw new DataException(
                            "partition " + partition.file() + " is listed twice; give each its own file");
                }
            }
        }
    }

    private static void check(String name, Split split, RowLayout layout, int classes) {
        if (split.partitions().isEmpty()) {
            throw noRows(name);
        }
        LabelRange labels = split.labelRange();
        // A mask marks its ignored pixels with a label beyond the classes.
        boolean masks =
                layout.label().filter(label -> label.shape().size() == 3).isPresent();
        if (classes > 0 && labels != null && !masks && (labels.min() < 0 || labels.max() >= classes)) {
            throw new DataException(
                    "split '%s' has labels from %s to %s but there are %s classes; use labels from 0 to %s"
                            .formatted(name, labels.min(), labels.max(), classes, classes - 1));
        }
        for (Column column : layout.columns()) {
            ColumnStatistics statistics = split.statistics().get(column.name());
            if (statistics == null
                    || statistics.means().size() != column.channels()
                    || statistics.deviations().size() != column.channels()) {
                throw new DataException("split '%s' lacks a mean and a deviation for each of the %s channels of '%s'"
                        .formatted(name, column.channels(), column.name()));
            }
        }
    }

    private static DataException noRows(String split) {
        return new DataException("split '" + split + "' has no rows; check the source and any filter on it");
    }

    public static Builder builder(RowLayout layout) {
        return new Builder(layout);
    }

    public Split split(String name) {
        Split split = splits.get(name);
        if (split == null) {
            throw new DataException("the data has no split '%s'; use one of %s".formatted(name, splits.keySet()));
        }
        return split;
    }

    /** Merges the summaries of written partitions. */
    public static final class Builder {
        private final RowLayout layout;
        private final Map<String, Split> splits = new LinkedHashMap<>();
        private List<String> classNames = List.of();

        private Builder(RowLayout layout) {
            this.layout = layout;
        }

        public Builder classNames(List<String> names) {
            classNames = names;
            return this;
        }

        /** The summaries may come in any order. Empty partitions are left out, but one must have rows. */
        public Builder split(String name, Collection<PartitionSummary> summaries) {
            List<PartitionSummary> ordered = summaries.stream()
                    .filter(summary -> summary.rows() > 0)
                    .sorted(PartitionSummary.ORDER)
                    .toList();
            if (ordered.isEmpty()) {
                throw noRows(name);
            }
            if (splits.putIfAbsent(name, PartitionSummary.merge(layout, ordered)) != null) {
                throw new IllegalStateException("split '" + name + "' was given twice");
            }
            return this;
        }

        public Manifest build() {
            return new Manifest(layout, classNames, splits);
        }

        /** Makes a Ringfire folder, atomically, of one that holds the partitions and no manifest yet. */
        public Manifest write(Configuration conf, Path folder) {
            Manifest manifest = build();
            RingfireFolder.publish(Storage.of(conf, folder), folder, manifest);
            return manifest;
        }
    }
}
