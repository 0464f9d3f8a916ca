package io.ringfire.internal.onnx;

import static java.util.Objects.requireNonNull;

import ai.onnx.proto.OnnxMl.TensorProto;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.TableField;
import io.ringfire.internal.graph.TableField.Part;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Gives an ONNX graph an input for each column of a table, and encodes those as the network's codes. A category is a string, which is
 * empty for a null. A number is a double, which is NaN for a null; a date or a timestamp is the seconds since 1970.
 */
final class TableInputs {
    private static final int DAY = 86_400;

    /** From 1 March of the year 0 to 1970. */
    private static final int DAYS_BEFORE_1970 = 719_468;

    private static final int DAYS_IN_400_YEARS = 146_097;

    private final OnnxGraph onnx;
    private final List<TableField> fields;
    private final Map<String, String> inputs = new HashMap<>();

    TableInputs(OnnxGraph onnx, List<TableField> fields) {
        this.onnx = onnx;
        this.fields = fields;
        fields.forEach(field -> inputs.computeIfAbsent(
                field.column(),
                column -> onnx.input(
                        column,
                        Shape.of(1),
                        field.part() == Part.CATEGORY ? TensorProto.DataType.STRING : TensorProto.DataType.DOUBLE)));
    }

    String codes(LayerScope scope) {
        return scope.apply(
                "Concat",
                Map.of("axis", 1),
                fields.stream()
                        .map(field -> OnnxFunctions.cast(
                                scope,
                                code(scope, field, requireNonNull(inputs.get(field.column()))),
                                TensorProto.DataType.FLOAT_VALUE))
                        .toList());
    }

    private String code(LayerScope scope, TableField field, String x) {
        Map<String, Integer> ids = new LinkedHashMap<>();
        field.categories().forEach(category -> ids.put(category, TableField.FIRST_ID + ids.size()));
        if (field.part() == Part.CATEGORY) {
            ids.putIfAbsent("", TableField.NULL_ID);
            Stream.of("True", "TRUE", "False", "FALSE")
                    .forEach(name ->
                            ids.put(name, ids.getOrDefault(name.toLowerCase(Locale.ROOT), TableField.OTHER_ID)));
            return scope.apply(
                    "LabelEncoder",
                    Map.of(
                            "keys_strings",
                            List.copyOf(ids.keySet()),
                            "values_int64s",
                            List.copyOf(ids.values()),
                            "default_int64",
                            TableField.OTHER_ID),
                    List.of(x));
        }
        String present = scope.apply("Equal", x, x);
        String value = scope.apply("Where", present, x, doubles(scope, 0));
        if (field.part().isNumber()) {
            return scope.apply(
                    "Where", present, position(scope, field.knots(), value), doubles(scope, TableField.MISSING));
        }
        String id = scope.apply(
                "Gather",
                scope.integers(IntStream.range(0, 24)
                        .map(part -> ids.getOrDefault(Integer.toString(part), TableField.OTHER_ID))
                        .toArray()),
                part(scope, field.part(), value));
        return scope.apply("Where", present, id, scope.integers(TableField.NULL_ID));
    }

    /** The sum of the shares that the number has passed of each interval between two knots. */
    private String position(LayerScope scope, List<Double> knots, String x) {
        if (knots.size() == 1) {
            return doubles(scope, 0);
        }
        IntFunction<double[]> ends = from -> IntStream.range(from, from + knots.size() - 1)
                .mapToDouble(knots::get)
                .toArray();
        String starts = doubles(scope, ends.apply(0));
        String shares = scope.apply(
                "Div", scope.apply("Sub", x, starts), scope.apply("Sub", doubles(scope, ends.apply(1)), starts));
        return scope.apply(
                "ReduceSum",
                scope.apply("Min", scope.apply("Max", shares, doubles(scope, 0)), doubles(scope, 1)),
                scope.integers(1));
    }

    /** The hour, the weekday from 1 for Monday, or the month. Years start in March here, which puts the leap day last. */
    private String part(LayerScope scope, Part part, String since1970) {
        BiFunction<String, Integer, String> over = (x, divisor) -> scope.apply("Div", x, scope.integers(divisor));
        BiFunction<String, Integer, String> modulo = (x, divisor) -> scope.apply("Mod", x, scope.integers(divisor));
        BiFunction<String, Integer, String> plus = (x, term) -> scope.apply("Add", x, scope.integers(term));
        String seconds = OnnxFunctions.cast(
                scope,
                scope.apply("Add", since1970, doubles(scope, (double) DAYS_BEFORE_1970 * DAY)),
                TensorProto.DataType.INT64_VALUE);
        if (part == Part.HOUR) {
            return modulo.apply(over.apply(seconds, 3600), 24);
        }
        String days = over.apply(seconds, DAY);
        if (part == Part.WEEKDAY) {
            return plus.apply(modulo.apply(plus.apply(days, 2), 7), 1);
        }
        // Counting in quarter days gives each century, and each year in it, the same length.
        BiFunction<String, Integer, String> dayIn = (day, period) ->
                over.apply(modulo.apply(plus.apply(scope.apply("Mul", day, scope.integers(4)), 3), period), 4);
        String dayOfYear = dayIn.apply(dayIn.apply(days, DAYS_IN_400_YEARS), 4 * 365 + 1);
        return scope.apply(
                "Gather",
                scope.integers(IntStream.range(0, 366)
                        .map(day -> LocalDate.of(1999, 3, 1).plusDays(day).getMonthValue())
                        .toArray()),
                dayOfYear);
    }

    private String doubles(LayerScope scope, double... values) {
        return onnx.doubles(scope.name() + "/doubles", values);
    }
}
