package io.ringfire.internal.data;

import static io.ringfire.internal.data.InvalidRowException.check;

import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * A regressor's labels, which are stored as fp32.
 *
 * @param shape with no axis for single numbers
 */
public record NumberLabels(String source, Shape shape) implements LabelPacker {
    static boolean isSupported(StructField field) {
        return field.dataType() instanceof NumericType || isVector(field);
    }

    public static boolean isVector(StructField field) {
        return field.dataType().equals(SQLDataTypes.VectorType())
                || (field.dataType() instanceof ArrayType array && array.elementType() instanceof NumericType);
    }

    @Override
    public Column column(String name) {
        return Column.label(name, ElementType.FLOAT32, shape.toArray());
    }

    @Override
    public List<String> classes() {
        return List.of();
    }

    @Override
    public void pack(@Nullable Object label, ByteBuffer target) {
        for (double value : values(label)) {
            target.putFloat((float) value);
        }
    }

    /** Throws an {@link InvalidRowException} unless the label has the shape, and is finite. */
    public double[] values(@Nullable Object label) {
        if (label == null) {
            throw new InvalidRowException("the label column '" + source + "' holds a null");
        }
        Shape found = Numbers.shape(source, label);
        check(
                found.elements() == shape.elements(),
                "the label has %d values where others have %d",
                found.elements(),
                shape.elements());
        double[] values =
                io.ringfire.internal.common.DataType.F32.decode(ByteBuffer.wrap(Numbers.floats(source, label, found)));
        for (double value : values) {
            check(Double.isFinite(value), "the label holds %s as fp32; labels must be finite", value);
        }
        return values;
    }
}
