package io.ringfire.internal.onnx;

import io.ringfire.internal.graph.Shape;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Adds operators and constants to a graph, with names that start with one layer's name. */
record LayerScope(OnnxGraph onnx, String name) {
    String apply(String type, String... arguments) {
        return apply(type, Map.of(), List.of(arguments));
    }

    String apply(String type, Map<String, ?> attributes, List<String> arguments) {
        String result = onnx.claim(name + "/" + type);
        onnx.node(type, arguments, List.of(result), attributes);
        return result;
    }

    String number(double value) {
        return onnx.floats(name + "/number", Shape.of(), () -> new double[] {value});
    }

    String integers(int... values) {
        return onnx.integers(name + "/integers", values);
    }

    /** A value for each channel of rows of that shape. */
    String perChannel(String role, List<Double> values, Shape row) {
        Shape shape = Shape.of(IntStream.range(0, row.rank())
                .map(axis -> axis == 0 ? values.size() : 1)
                .toArray());
        return onnx.floats(
                name + "/" + role,
                shape,
                () -> values.stream().mapToDouble(Double::doubleValue).toArray());
    }

    /** Gives each row that shape. A size of 0 keeps the batch axis as it is. */
    String reshape(String value, Shape row) {
        return apply(
                "Reshape",
                value,
                integers(IntStream.concat(IntStream.of(0), IntStream.of(row.toArray()))
                        .toArray()));
    }

    String transpose(String value, Integer... order) {
        return apply("Transpose", Map.of("perm", List.of(order)), List.of(value));
    }
}
