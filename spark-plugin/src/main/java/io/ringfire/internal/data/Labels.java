package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.model.ModelSpec;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * What a label column holds: classes, or numbers to predict.
 *
 * @param classes their names, if they are given
 * @param numbersAreNames whether whole numbers name their classes, and do not count from 0, if none are given
 * @param heldOut null for training data
 */
public record Labels(
        boolean numeric,
        List<String> classes,
        boolean numbersAreNames,
        @Nullable HeldOut heldOut) {
    public static final Labels NUMBERS = new Labels(true, List.of(), false, null);

    /**
     * How the labels of held-out data from another source are read.
     *
     * @param renamed the class of each name in the training data, if those differ from the classes' own
     * @param mayBeAbsent whether data with no labels is passed over, and not refused
     */
    public record HeldOut(boolean mayAddClasses, Map<String, Integer> renamed, boolean mayBeAbsent) {}

    public static Labels classes(List<String> names) {
        return new Labels(false, names, false, null);
    }

    /** A fit that goes on from a model with classes such as -1 and 1 reads numbers as that model names them. */
    public Labels after(@Nullable ModelSpec earlier) {
        return new Labels(numeric, classes, earlier != null && LabelNames.areOtherNumbers(earlier.classes()), heldOut);
    }

    /** With these classes, unless some are given already. */
    public Labels orClasses(List<String> names) {
        return numeric || !classes.isEmpty() ? this : new Labels(false, names, numbersAreNames, heldOut);
    }

    /** For held-out data, given the training data and the classes so far. */
    public Labels heldOut(RowSet train, List<String> known, boolean mayBeAbsent) {
        return new Labels(numeric, known, false, new HeldOut(classes.isEmpty(), train.renamed(), mayBeAbsent));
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
                numeric ? "numbers, flat arrays of numbers or ML vectors" : "whole numbers, booleans or strings");
    }
}
