package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.compat.Tasks;
import io.ringfire.internal.graph.Shape;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.ml.linalg.Vector;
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

    private @Nullable String badMask;
    private final HashSet<String> names = new HashSet<>();

    /** For labels that are arrays or vectors, how many rows have each length. */
    private final TreeMap<Integer, Long> labelLengths = new TreeMap<>();

    /** {@code classes} reads one class of a label, and is null where labels name none. */
    record LabelCounter(
            String column, Labels.Kind kind, @Nullable LabelNames classes, List<String> given) implements Serializable {
        LabelCounter(Labels labels, StructField column) {
            this(
                    column.name(),
                    labels.kind(),
                    switch (labels.kind()) {
                        case CLASS -> new LabelNames(column);
                        case CLASS_SET -> new LabelNames(ClassSetLabels.element(column));
                        case NUMBERS, MASK -> null;
                    },
                    labels.classes());
        }
    }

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
        if (label == null) {
            return;
        }
        if (labels.kind() == Labels.Kind.MASK) {
            addLevels(labels.column(), label);
        } else if (label instanceof Vector || (classes == null && !(label instanceof Number))) {
            labelLengths.merge(Numbers.length(label), 1L, Long::sum);
        } else if (classes != null) {
            (labels.kind() == Labels.Kind.CLASS ? Stream.of(label) : ClassSetLabels.listed(label).stream())
                    .map(classes::of)
                    .filter(Objects::nonNull)
                    .forEach(this::addName);
        }
    }

    private void addLevels(String column, Object mask) {
        try {
            BitSet levels = new BitSet();
            Arrays.stream(MaskLabels.levels(column, mask).values()).forEach(levels::set);
            levels.stream().forEach(level -> addName(Integer.toString(level)));
        } catch (InvalidRowException e) {
            // Packing meets it again, and knows the row.
            badMask = badMask == null ? e.getMessage() : badMask;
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
            total.badMask = total.badMask == null ? part.badMask : total.badMask;
            part.labelLengths.forEach((length, rows) -> total.labelLengths.merge(length, rows, Long::sum));
            total.labelled += part.labelled;
            for (int i = 0; i < featureColumns; i++) {
                total.features.get(i).merge(part.features.get(i));
            }
        }
        return total;
    }

    LabelPacker labelPacker(Labels labels, StructField label, List<FeatureCodec> codecs) {
        require(badMask == null || !names.isEmpty(), "no mask can be read: %s", badMask);
        return switch (labels.kind()) {
            case CLASS -> LabelCodec.of(label, labels, names);
            case NUMBERS ->
                new NumberLabels(
                        label.name(), NumberLabels.isVector(label) ? Shape.of(commonestLength(label)) : Shape.of());
            case CLASS_SET -> ClassSetLabels.of(label, labels, names, () -> commonestLength(label));
            case MASK -> MaskLabels.of(label, labels, names, codecs);
        };
    }

    private int commonestLength(StructField label) {
        return labelLengths.tailMap(1).entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .orElseThrow(() -> new BadInputException(
                        "the label column '" + label.name() + "' holds only nulls and empty arrays"))
                .getKey();
    }
}
