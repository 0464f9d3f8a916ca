package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.Task;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * What a label column holds.
 *
 * @param classes their names, if they are given
 * @param numbersAreNames whether whole numbers name their classes, and do not count from 0, if none are given
 * @param heldOut null for training data
 * @param ignored the level of a mask's pixels that do not count, if any
 */
public record Labels(
        Kind kind,
        List<String> classes,
        boolean numbersAreNames,
        @Nullable HeldOut heldOut,
        @Nullable Integer ignored) {
    public static final Labels NUMBERS = of(Kind.NUMBERS, List.of());

    /** What one row's label is, by the name of its task. */
    public enum Kind {
        CLASS("classification", "whole numbers, booleans or strings"),
        NUMBERS("regression", "numbers, flat arrays of numbers or ML vectors"),
        CLASS_SET(
                "multilabel",
                "arrays of classes, strings of classes with ',' or ';' between them, or ML vectors of 0 and 1"),
        MASK("segmentation", "the bytes of image files, or arrays of arrays of whole numbers");

        private final String task;
        private final String types;

        Kind(String task, String types) {
            this.task = task;
            this.types = types;
        }

        public String task() {
            return task;
        }

        public static Kind of(Task task) {
            if (task instanceof Task.Regression) {
                return NUMBERS;
            }
            return task instanceof Task.Segmentation ? MASK : task instanceof Task.Multilabel ? CLASS_SET : CLASS;
        }
    }

    /**
     * How the labels of held-out data from another source are read.
     *
     * @param renamed the class of each name in the training data, if those differ from the classes' own
     * @param mayBeAbsent whether data with no labels is passed over, and not refused
     */
    public record HeldOut(boolean mayAddClasses, Map<String, Integer> renamed, boolean mayBeAbsent) {}

    public static Labels of(Kind kind, List<String> names) {
        return new Labels(kind, names, false, null, null);
    }

    public static Labels classes(List<String> names) {
        return of(Kind.CLASS, names);
    }

    public Labels ignoring(@Nullable Integer level) {
        return new Labels(kind, classes, numbersAreNames, heldOut, level);
    }

    public boolean numeric() {
        return kind == Kind.NUMBERS;
    }

    /** A fit that goes on from a model with classes such as -1 and 1 reads numbers as that model names them. */
    public Labels after(@Nullable ModelSpec earlier) {
        return new Labels(
                kind, classes, earlier != null && LabelNames.areOtherNumbers(earlier.classes()), heldOut, ignored);
    }

    /** With these classes, unless some are given already. */
    public Labels orClasses(List<String> names) {
        return numeric() || !classes.isEmpty() ? this : new Labels(kind, names, numbersAreNames, heldOut, ignored);
    }

    /** For held-out data, given the training data and the classes so far. Only single classes may grow in number. */
    public Labels heldOut(RowSet train, List<String> known, boolean mayBeAbsent) {
        return new Labels(
                kind,
                known,
                false,
                new HeldOut(classes.isEmpty() && kind == Kind.CLASS, train.renamed(), mayBeAbsent),
                ignored);
    }

    public boolean supports(StructField field) {
        return switch (kind) {
            case CLASS -> LabelCodec.isSupported(field);
            case NUMBERS -> NumberLabels.isSupported(field);
            case CLASS_SET -> ClassSetLabels.isSupported(field);
            case MASK -> MaskLabels.isSupported(field);
        };
    }

    /** Whether rows that are already packed hold labels of this kind, and any classes that are given. */
    public boolean areThoseOf(RowSet rows) {
        boolean named = !rows.classNames().isEmpty() && (classes.isEmpty() || classes.equals(rows.classNames()));
        return rows.layout()
                .label()
                .filter(label -> switch (kind) {
                    case CLASS -> named && label.shape().isEmpty();
                    case NUMBERS ->
                        label.type() == ElementType.FLOAT32 && label.shape().size() <= 1;
                    case CLASS_SET -> named && label.type() == ElementType.FLOAT32;
                    case MASK -> named && label.shape().size() == 3;
                })
                .isPresent();
    }

    public void check(StructField field) {
        require(
                supports(field),
                "the label column '%s' has the type %s; use %s",
                field.name(),
                field.dataType().simpleString(),
                kind.types);
    }
}
