package io.ringfire.internal.data;

import static io.ringfire.internal.data.InvalidRowException.check;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * A multi-label classifier's labels, which are stored as a number from 0 to 1 for each class. An array lists a row's classes, as
 * Spark's {@code MultilabelClassificationEvaluator} has it, and so does a string. A vector has a number for each class.
 *
 * @param codec for one of the listed classes
 */
public record ClassSetLabels(String source, LabelCodec codec) implements LabelPacker {
    static boolean isSupported(StructField field) {
        return field.dataType() instanceof StringType
                || isVector(field)
                || (field.dataType() instanceof ArrayType && LabelCodec.isSupported(element(field)));
    }

    private static boolean isVector(StructField field) {
        return field.dataType().equals(SQLDataTypes.VectorType());
    }

    /** What a column of single classes would be. */
    static StructField element(StructField field) {
        return DataTypes.createStructField(
                field.name(),
                field.dataType() instanceof ArrayType array ? array.elementType() : DataTypes.StringType,
                true);
    }

    /** {@code found} are the classes that occur, and {@code length} that of the vectors. */
    static ClassSetLabels of(StructField column, Labels asked, Set<String> found, IntSupplier length) {
        Labels named = isVector(column) ? asked.orClasses(LabelCodec.numerals(length.getAsInt())) : asked;
        return new ClassSetLabels(column.name(), LabelCodec.of(element(column), named, found));
    }

    /** For a trained model's classes. */
    public static ClassSetLabels of(StructField column, List<String> classes) {
        return new ClassSetLabels(column.name(), LabelCodec.of(element(column), classes));
    }

    /** The classes that a label lists; none for a vector. */
    static List<@Nullable Object> listed(Object label) {
        if (label instanceof String text) {
            return Stream.of(text.split("[,;]"))
                    .map(String::strip)
                    .filter(name -> !name.isEmpty())
                    .<@Nullable Object>map(name -> name)
                    .toList();
        }
        return label instanceof Vector ? List.of() : ScalaInterop.toList(label);
    }

    @Override
    public Column column(String name) {
        return Column.label(name, ElementType.FLOAT32, classes().size());
    }

    @Override
    public List<String> classes() {
        return codec.classes();
    }

    @Override
    public void pack(@Nullable Object label, ByteBuffer target) {
        Arrays.stream(values(label)).forEach(value -> target.putFloat((float) value));
    }

    /** Throws an {@link InvalidRowException} for a bad label. */
    public double[] values(@Nullable Object label) {
        check(
                label != null,
                "the label column '%s' holds a null; for a row with no class, give an empty array, or in CSV a lone ';'",
                source);
        if (label instanceof Vector) {
            double[] values = new NumberLabels(source, Shape.of(classes().size())).values(label);
            check(
                    Arrays.stream(values).allMatch(value -> value >= 0 && value <= 1),
                    "the label's numbers must be from 0 to 1");
            return values;
        }
        double[] values = new double[classes().size()];
        for (Object name : listed(requireNonNull(label))) {
            int index = codec.requireIndex(name);
            check(
                    values[index] == 0,
                    "the label lists the class '%s' twice; if it has a 0 or 1 for each class, make it an ML vector",
                    name);
            values[index] = 1;
        }
        return values;
    }
}
