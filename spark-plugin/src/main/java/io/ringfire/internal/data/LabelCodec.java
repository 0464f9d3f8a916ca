package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;
import static io.ringfire.internal.data.InvalidRowException.check;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.datasets.ElementType;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.ml.attribute.NominalAttribute;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Turns a label column's values into class indices, by the rule of {@link LabelNames}. */
public final class LabelCodec implements LabelPacker {
    static final int MAX_CLASSES = 1 << 20;
    private static final int NAMES_IN_A_MESSAGE = 6;

    private final String source;
    private final List<String> classes;
    private final LabelNames names;
    private final Map<String, Integer> indices;

    private LabelCodec(StructField column, List<String> classes, Map<String, Integer> indices) {
        source = column.name();
        names = new LabelNames(column);
        this.classes = List.copyOf(classes);
        this.indices = indices;
    }

    /** For training or held-out data, in which those names were found. */
    static LabelCodec of(StructField column, Labels asked, Set<String> found) {
        LabelNames names = new LabelNames(column);
        Map<String, Integer> renamed =
                asked.heldOut() == null ? Map.of() : asked.heldOut().renamed();
        if (!Collections.disjoint(renamed.keySet(), found)) {
            return new LabelCodec(column, asked.classes(), renamed);
        }
        List<String> classes =
                asked.classes().isEmpty() ? names.classes(found, asked.numbersAreNames()) : asked.classes();
        if (asked.heldOut() != null && asked.heldOut().mayAddClasses()) {
            classes = names.extend(classes, found);
        }
        Set<String> distinct = new HashSet<>();
        classes.forEach(name -> require(distinct.add(name), "the class '%s' is named twice", name));
        return new LabelCodec(column, classes, names.match(found, classes, asked.heldOut() == null));
    }

    /** For a trained model's classes. It needs no data, and takes a number that could be either for a name. */
    public static LabelCodec of(StructField column, List<String> classes) {
        LabelNames names = new LabelNames(column);
        return new LabelCodec(column, classes, names.match(names.possible(classes), classes, false));
    }

    /** The same, but where numbers could be names or positions, a Spark job finds which of them occur. */
    public static LabelCodec of(Dataset<?> frame, String label, List<String> classes) {
        StructField column = FrameColumns.field(frame.schema(), label);
        LabelNames names = new LabelNames(column);
        if (!names.arePlainNumbers() || !LabelNames.areOtherNumbers(classes)) {
            return of(column, classes);
        }
        Set<String> found =
                frame.select(FrameColumns.quoted(label)).distinct().limit(MAX_CLASSES).collectAsList().stream()
                        .map(row -> names.of(row.get(0)))
                        .filter(Objects::nonNull)
                        .collect(Collectors.toSet());
        return new LabelCodec(column, classes, names.match(found, classes, false));
    }

    /** A label's class; -1 if it is none of them. */
    public int indexOf(@Nullable Object label) {
        return indices.getOrDefault(names.of(label), -1);
    }

    public boolean isMissing(@Nullable Object label) {
        return names.isMissing(label, classes);
    }

    /** The class of each of the column's names, if those differ from the classes' own; else empty. */
    Map<String, Integer> renamed() {
        return indices.keySet().equals(Set.copyOf(classes))
                        && indices.entrySet().stream()
                                .allMatch(name -> classes.get(name.getValue()).equals(name.getKey()))
                ? Map.of()
                : indices;
    }

    public static boolean isSupported(StructField field) {
        return field.dataType() instanceof NumericType
                || field.dataType() instanceof StringType
                || field.dataType().equals(DataTypes.BooleanType);
    }

    /** Class names as a StringIndexer would leave them on a column. */
    public static Metadata metadata(List<String> classes) {
        return classes.isEmpty()
                ? Metadata.empty()
                : NominalAttribute.defaultAttr()
                        .withValues(classes.toArray(String[]::new))
                        .toMetadata();
    }

    /** The class names that a StringIndexer or the data source has left on a column. */
    public static List<String> namesInMetadata(StructField field) {
        Metadata metadata = field.metadata();
        return metadata.contains("ml_attr") && metadata.getMetadata("ml_attr").contains("vals")
                ? List.of(metadata.getMetadata("ml_attr").getStringArray("vals"))
                : List.of();
    }

    /** "0", "1" and so on: the names of classes that have none. */
    public static List<String> numerals(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }

    public static boolean areNumerals(List<String> classes) {
        return classes.equals(numerals(classes.size()));
    }

    @Override
    public io.ringfire.internal.datasets.Column column(String name) {
        return io.ringfire.internal.datasets.Column.label(name, ElementType.INT32);
    }

    @Override
    public List<String> classes() {
        return classes;
    }

    @Override
    public void pack(@Nullable Object label, ByteBuffer target) {
        target.putInt(requireIndex(label));
    }

    int requireIndex(@Nullable Object label) {
        check(label != null, "the label column '%s' holds a null", source);
        int index = indexOf(label);
        if (index < 0) {
            throw new InvalidRowException(whyUnknown(requireNonNull(label)));
        }
        return index;
    }

    private String whyUnknown(Object label) {
        String name = names.of(label);
        if (name != null && (!names.arePlainNumbers() || indices.getOrDefault("0", -1) != 0)) {
            return "the label '%s' is not among the %d classes that were given: %s"
                    .formatted(name, classes.size(), some(classes));
        }
        double value = ((Number) label).doubleValue();
        return value >= 0 && value < MAX_CLASSES && value == Math.rint(value)
                ? "the label %s is out of range: the classes are 0 to %d".formatted(label, classes.size() - 1)
                : "the label %s is not a whole number from 0 to %d; other whole numbers must be named, with setLabels or --labels"
                        .formatted(label, MAX_CLASSES - 1);
    }

    /** The first few of many names, for a message. */
    public static String some(List<String> names) {
        int more = names.size() - NAMES_IN_A_MESSAGE;
        return String.join(", ", names.subList(0, Math.min(names.size(), NAMES_IN_A_MESSAGE)))
                + (more > 0 ? " and " + more + " more" : "");
    }
}
