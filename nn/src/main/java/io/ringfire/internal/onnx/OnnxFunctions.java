package io.ringfire.internal.onnx;

import ai.onnx.proto.OnnxMl.TensorProto;
import io.ringfire.internal.graph.Fn;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Translates each {@link Fn} to ONNX operators on floats. */
final class OnnxFunctions {

    private OnnxFunctions() {}

    static String apply(LayerScope scope, Fn fn, List<String> arguments) {
        String x = arguments.get(0);
        UnaryOperator<String> plain = type -> scope.apply(type, Map.of(), arguments);
        return switch (fn) {
            case ADD -> plain.apply("Add");
            case SUBTRACT -> plain.apply("Sub");
            case MULTIPLY -> plain.apply("Mul");
            case DIVIDE -> plain.apply("Div");
            case MAX, MIN, SQRT, SIGMOID, TANH, EXP, LOG, SOFTPLUS, ERF, SIN, COS, POW -> plain.apply(capitalised(fn));
            case LESS, EQUAL -> cast(scope, plain.apply(capitalised(fn)), TensorProto.DataType.FLOAT_VALUE);
            case SELECT ->
                scope.apply(
                        "Where", cast(scope, x, TensorProto.DataType.BOOL_VALUE), arguments.get(1), arguments.get(2));
            case IS_FINITE -> apply(scope, Fn.EQUAL, List.of(scope.apply("Sub", x, x), scope.number(0)));
            case RSQRT -> scope.apply("Reciprocal", plain.apply("Sqrt"));
            case GELU -> {
                // This opset has no Gelu. Runtimes know it in this form, and fuse it.
                String error = scope.apply("Erf", scope.apply("Div", x, scope.number(Math.sqrt(2))));
                String twice = scope.apply("Mul", x, scope.apply("Add", error, scope.number(1)));
                yield scope.apply("Mul", twice, scope.number(0.5));
            }
            case GELU_SLOPE -> throw new IllegalArgumentException("no network has " + fn);
        };
    }

    static String cast(LayerScope scope, String value, int type) {
        return scope.apply("Cast", Map.of("to", type), List.of(value));
    }

    private static String capitalised(Fn fn) {
        return fn.name().charAt(0) + fn.name().substring(1).toLowerCase(Locale.ROOT);
    }
}
