package io.ringfire.internal.report.html;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.data.ClassSetLabels;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.InvalidRowException;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.data.Labels;
import io.ringfire.internal.data.MaskLabels;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.scoring.CentreCrop;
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

    /** Null for a regressor. */
    private final @Nullable Serializable classes;

    private final Shape output;

    LabelReader(ModelSpec model, Dataset<?> frame, String label) {
        column = label;
        output = model.graph().shape(model.graph().trainedOutput());
        StructField field = FrameColumns.field(frame.schema(), label);
        Labels.Kind kind = Labels.Kind.of(model.task());
        if (kind != Labels.Kind.NUMBERS) {
            Labels.of(kind, List.of()).check(field);
        }
        classes = switch (kind) {
            case NUMBERS -> null;
            case CLASS -> LabelCodec.of(frame, label, model.classes());
            case CLASS_SET -> ClassSetLabels.of(field, model.classes());
            case MASK ->
                new MaskLabels(
                        label,
                        MaskOutcomes.readShape(model),
                        model.classes(),
                        ((Task.Segmentation) model.task()).ignored());
        };
    }

    /** Empty for a null, or a label that is none of the model's. */
    double[] of(Row row) {
        Object label = row.getAs(column);
        if (classes == null) {
            double[] numbers = numbers(label);
            return numbers.length == output.elements() && Arrays.stream(numbers).allMatch(Double::isFinite)
                    ? numbers
                    : new double[0];
        }
        try {
            if (classes instanceof MaskLabels masks) {
                return ExampleSource.numbers(
                        CentreCrop.cut(masks.indices(label), masks.shape(), output.with(0, 1)), DataType.U8);
            }
            if (classes instanceof ClassSetLabels sets) {
                return sets.values(label);
            }
        } catch (InvalidRowException unknown) {
            return new double[0];
        }
        int index = ((LabelCodec) classes).indexOf(label);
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
