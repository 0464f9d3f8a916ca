package io.ringfire.internal.scoring;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * One value of the rows that a {@link PredictionFile} writes.
 *
 * @param width 0 for a single value; else the length of a vector, whose columns have their index after the name
 */
record FileField(String name, DataType type, int width) {
    /** The file's columns: one for each element of a vector. */
    static StructType schema(List<FileField> fields) {
        return DataTypes.createStructType(fields.stream()
                .flatMap(field -> IntStream.range(0, Math.max(1, field.width))
                        .mapToObj(i -> DataTypes.createStructField(
                                field.width == 0 ? field.name : field.name + i, field.type, true)))
                .toList());
    }

    /** A row with a value for each field, as a row of the {@link #schema}. */
    static Row flatten(List<FileField> fields, Row row) {
        List<@Nullable Object> values = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            for (int column = 0; column < Math.max(1, fields.get(i).width); column++) {
                Object value = row.get(i) instanceof Vector vector ? (Object) vector.apply(column) : row.get(i);
                value = value instanceof scala.collection.Iterable<?> names ? names.mkString(";") : value;
                values.add(value instanceof Double number ? fields.get(i).narrow(number) : value);
            }
        }
        return RowFactory.create(values.toArray());
    }

    private Object narrow(Double number) {
        if (type.equals(DataTypes.IntegerType)) {
            return number.intValue();
        }
        return type.equals(DataTypes.FloatType) ? (Object) number.floatValue() : number;
    }
}
