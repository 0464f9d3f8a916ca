package io.ringfire.internal.report.html;

import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.model.ModelSpec;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Reads a DataFrame's labels as a model's class indices or target values. */
final class LabelReader implements Serializable {
    private final String column;
    private final int outputs;
    /** Null for a regressor. */
    private final @Nullable LabelCodec classes;

    LabelReader(ModelSpec model, Dataset<?> frame, String label) {
        column = label;
        outputs = model.graph().shape(model.graph().trainedOutput()).elements();
        StructField field = FrameColumns.field(frame.schema(), label);
        if (!model.classes().isEmpty()) {
            Labels.classes(List.of()).check(field);
        }
        classes = model.classes().isEmpty() ? null : LabelCodec.of(frame, label, model.classes());
    }

    /** Empty for a null, or a label that is none of the model's. */
    double[] of(Row row) {
        Object label = row.getAs(column);
        if (classes == null) {
            double[] numbers = numbers(label);
            return numbers.length == outputs && Arrays.stream(numbers).allMatch(Double::isFinite)
                    ? numbers
                    : new double[0];
        }
        int index = classes.indexOf(label);
        return index < 0 ? new double[0] : new double[] {index};
    }

    private static double[] numbers(@Nullable Object label) {
        if (label instanceof Number number) {
            return new double[] {number.doubleValue()};
        }
        if (label instanceof Boolean flag) {
            return new double[] {flag ? 1 : 0};
        }
        if (label instanceof org.apache.spark.ml.linalg.Vector vector) {
            return vector.toArray();
        }
        if (label instanceof scala.collection.Iterable<?> array) {
            return ScalaInterop.toList(array).stream()
                    .mapToDouble(value -> value instanceof Number number ? number.doubleValue() : Double.NaN)
                    .toArray();
        }
        return new double[0];
    }
}
