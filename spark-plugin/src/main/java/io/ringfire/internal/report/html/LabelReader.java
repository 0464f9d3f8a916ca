package io.ringfire.internal.report.html;

import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.model.ModelSpec;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Reads a DataFrame's labels as a model's class indices or target values. */
final class LabelReader implements Serializable {
    private final String column;
    private final int outputs;
    private final Map<String, Integer> classes = new HashMap<>();

    /** What the column's numbers stand for, where both it and the model name their classes. */
    private final List<String> names;

    LabelReader(ModelSpec model, StructField label) {
        column = label.name();
        outputs = model.graph().shape(model.graph().trainedOutput()).elements();
        model.classes().forEach(name -> classes.put(name, classes.size()));
        List<String> own = LabelCodec.namesInMetadata(label);
        names = own.stream().anyMatch(classes::containsKey) && !LabelCodec.areNumerals(own) ? own : model.classes();
        if (!classes.isEmpty()) {
            Labels.classes(List.of()).check(label);
        }
    }

    /** Empty for a null, or a label that is none of the model's. */
    double[] of(Row row) {
        Object label = row.getAs(column);
        if (classes.isEmpty()) {
            double[] numbers = numbers(label);
            return numbers.length == outputs && Arrays.stream(numbers).allMatch(Double::isFinite)
                    ? numbers
                    : new double[0];
        }
        Integer index = classes.get(label instanceof String name ? name : nameOf(numbers(label)));
        return index == null ? new double[0] : new double[] {index};
    }

    private @Nullable String nameOf(double[] number) {
        boolean fits =
                number.length == 1 && number[0] >= 0 && number[0] < names.size() && number[0] == Math.rint(number[0]);
        return fits ? names.get((int) number[0]) : null;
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
