package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;
import static io.ringfire.internal.data.InvalidRowException.check;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.datasets.ElementType;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.ml.attribute.NominalAttribute;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Turns a label column's values into class indices. A whole number is its own index; a string is looked up. */
public final class LabelCodec implements LabelPacker {
    static final int MAX_CLASSES = 1 << 20;

    private final String source;
    private final List<String> classes;
    private final Map<String, Integer> indices = new HashMap<>();

    LabelCodec(String source, List<String> classes) {
        this.source = source;
        this.classes = List.copyOf(classes);
        classes.forEach(
                name -> require(indices.put(name, indices.size()) == null, "the class '%s' is named twice", name));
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

    /** The name that a column of indices stands for; null where it is out of range. */
    public static Column nameOf(String column, List<String> classes) {
        return functions.get(
                functions.lit(classes.toArray(String[]::new)),
                FrameColumns.quoted(column).cast("int"));
    }

    /** A label that is no string, as an index; -1 unless it is a whole number in range. */
    static int number(Object label) {
        double value = label instanceof Boolean flag ? (flag ? 1 : 0) : ((Number) label).doubleValue();
        return value >= 0 && value < MAX_CLASSES && value == Math.rint(value) ? (int) value : -1;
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
        target.putInt(index(label));
    }

    private int index(@Nullable Object label) {
        if (label == null) {
            throw new InvalidRowException("the label column '" + source + "' holds a null");
        }
        if (label instanceof String name) {
            check(
                    indices.containsKey(name),
                    "the label '%s' is not among the %d classes that were given",
                    name,
                    classes.size());
            return requireNonNull(indices.get(name));
        }
        int index = number(label);
        check(index >= 0, "the label %s is not a whole number from 0 to %d", label, MAX_CLASSES - 1);
        check(
                index < classes.size(),
                "the label %s is out of range: the classes are 0 to %d",
                label,
                classes.size() - 1);
        return index;
    }
}
