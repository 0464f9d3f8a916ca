package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.datasets.ElementType;
import java.util.List;
import org.apache.spark.sql.types.StructField;

/**
 * What a label column holds: classes, or numbers to predict.
 *
 * @param classes their names, if they are given
 */
public record Labels(boolean numeric, List<String> classes) {
    public static final Labels NUMBERS = new Labels(true, List.of());

    public static Labels classes(List<String> names) {
        return new Labels(false, names);
    }

    public boolean supports(StructField field) {
        return numeric ? NumberLabels.isSupported(field) : LabelCodec.isSupported(field);
    }

    /** Whether rows that are already packed hold labels of this kind, and any classes that are given. */
    public boolean areThoseOf(RowSet rows) {
        if (numeric) {
            return rows.layout()
                    .label()
                    .filter(label ->
                            label.type() == ElementType.FLOAT32 && label.shape().size() <= 1)
                    .isPresent();
        }
        return rows.layout().label().isPresent()
                && !rows.classNames().isEmpty()
                && (classes.isEmpty() || classes.equals(rows.classNames()));
    }

    public void check(StructField field) {
        require(
                supports(field),
                "the label column '%s' has the type %s; use %s",
                field.name(),
                field.dataType().simpleString(),
                numeric
                        ? "numbers, flat arrays of numbers or ML vectors"
                        : "whole numbers from 0, booleans or strings");
        List<String> named = LabelCodec.namesInMetadata(field);
        require(
                named.equals(classes) || named.size() != classes.size() || !classes.containsAll(named),
                "the labels %s are in another order than the column '%s' has them in its metadata, %s;"
                        + " leave them unset, or use a column of strings",
                classes,
                field.name(),
                named);
    }
}
