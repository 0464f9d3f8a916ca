package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.compat.Tasks;
import io.ringfire.internal.graph.Shape;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** The statistics from one pass over a {@link RowPacker}'s rows. */
final class FrameStats implements Serializable {
    /** The position of each partition's first row. */
    final ArrayList<Long> starts = new ArrayList<>();

    final ArrayList<FeatureShapeStats> features = new ArrayList<>();
    long training;
    long heldOut;
    long invalid;
    long labelled;

    @Nullable
    String firstProblem;

    private final HashSet<String> names = new HashSet<>();

    /** For labels that are arrays or vectors, how many rows have each length. */
    private final TreeMap<Integer, Long> labelLengths = new TreeMap<>();

    /** {@code classes} is null for numbers to predict. */
    record LabelCounter(@Nullable LabelNames classes, List<String> given) implements Serializable {}

    private FrameStats(int featureColumns) {
        for (int i = 0; i < featureColumns; i++) {
            features.add(new FeatureShapeStats());
        }
    }

    /** Counts all rows, and looks at their shapes. */
    static FrameStats ofAll(JavaRDD<Row> source, List<FeatureColumn> columns, LabelCounter labels) {
        return sum(columns.size(), source.mapPartitions(partition -> {
            FrameStats stats = new FrameStats(columns.size());
            partition.forEachRemaining(row -> {
                stats.count(row, labels);
                for (int i = 0; i < columns.size(); i++) {
                    stats.features.get(i).add(columns.get(i), row.get(RowPacker.FEATURES + i));
                }
            });
            return List.of(stats).iterator();
        }));
    }

    /** Counts the rows that can be packed, so that the others leave no trace, not even a class. */
    static FrameStats ofValid(JavaRDD<Row> source, List<Long> starts, RowPacker packer, LabelCounter labels) {
        return sum(
                0,
                source.mapPartitionsWithIndex(
                        (index, partition) -> {
                            FrameStats stats = new FrameStats(0);
                            for (long position = starts.get(index); partition.hasNext(); position++) {
                                stats.countIfValid(partition.next(), position, packer, labels);
                            }
                            return List.of(stats).iterator();
                        },
                        false));
    }

    private void countIfValid(Row row, long position, RowPacker packer, LabelCounter labels) {
        try {
            packer.pack(row, position);
            count(row, labels);
        } catch (InvalidRowException e) {
            if (invalid++ == 0) {
                firstProblem = packer.describe(row, position, e);
            }
        }
    }

    private void count(Row row, LabelCounter labels) {
        if (RowPacker.isHeldOut(row)) {
            heldOut++;
        } else {
            training++;
        }
        Object label = row.get(RowPacker.LABEL);
        LabelNames classes = labels.classes();
        labelled += (classes == null ? label == null : classes.isMissing(label, labels.given())) ? 0 : 1;
        if (classes != null) {
            Optional.ofNullable(classes.of(label)).ifPresent(this::addName);
        } else if (label != null && !(label instanceof Number)) {
            labelLengths.merge(Numbers.length(label), 1L, Long::sum);
        }
    }

    private void addName(String name) {
        names.add(name);
        require(
                names.size() <= LabelCodec.MAX_CLASSES,
                "the label column has more than %d different values",
                LabelCodec.MAX_CLASSES);
    }

    private static FrameStats sum(int featureColumns, JavaRDD<FrameStats> partitions) {
        FrameStats total = new FrameStats(featureColumns);
        for (FrameStats part : SparkInternals.unwrapping(() -> Tasks.collect(partitions))) {
            total.starts.add(total.training + total.heldOut + total.invalid);
            total.training += part.training;
            total.heldOut += part.heldOut;
            total.invalid += part.invalid;
            total.firstProblem = total.firstProblem == null ? part.firstProblem : total.firstProblem;
            part.names.forEach(total::addName);
            part.labelLengths.forEach((length, rows) -> total.labelLengths.merge(length, rows, Long::sum));
            total.labelled += part.labelled;
            for (int i = 0; i < featureColumns; i++) {
                total.features.get(i).merge(part.features.get(i));
            }
        }
        return total;
    }

    /** A regressor's vectors have the commonest length. */
    LabelPacker labelPacker(Labels labels, StructField label) {
        if (!labels.numeric()) {
            return LabelCodec.of(label, labels, names);
        }
        if (!NumberLabels.isVector(label)) {
            return new NumberLabels(label.name(), Shape.of());
        }
        return new NumberLabels(
                label.name(),
                Shape.of(labelLengths.tailMap(1).entrySet().stream()
                        .max(Map.Entry.comparingByValue())
                        .orElseThrow(() -> new BadInputException(
                                "the label column '" + label.name() + "' holds only nulls and empty arrays"))
                        .getKey()));
    }
}
