package io.ringfire.internal.onnx;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.ActivationOp;
import io.ringfire.internal.graph.BatchNormOp;
import io.ringfire.internal.graph.CombineOp;
import io.ringfire.internal.graph.ConcatenateOp;
import io.ringfire.internal.graph.Convolution1dOp;
import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.DropoutOp;
import io.ringfire.internal.graph.FlattenOp;
import io.ringfire.internal.graph.GlobalPoolOp;
import io.ringfire.internal.graph.GruOp;
import io.ringfire.internal.graph.L2NormalizeOp;
import io.ringfire.internal.graph.LeakyReluOp;
import io.ringfire.internal.graph.LinearOp;
import io.ringfire.internal.graph.Op;
import io.ringfire.internal.graph.Pool1dOp;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.ReshapeOp;
import io.ringfire.internal.graph.ScaleOp;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.SliceOp;
import io.ringfire.internal.graph.Window;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Translates each op, in inference mode, to ONNX operators. ONNX counts the batch axis, so axis i of a row is axis i +
 * 1 there.
 */
final class OnnxRules {
    private static final Map<Class<? extends Op>, Function<NodeContext, String>> TABLE = Map.ofEntries(
            rule(ConvolutionOp.class, (context, op) -> convolution(context, op.groups(), op.height(), op.width())),
            rule(Convolution1dOp.class, (context, op) -> convolution(context, op.groups(), op.window())),
            rule(LinearOp.class, (context, op) -> context.withParameters("Gemm", Map.of("transB", 1))),
            rule(GruOp.class, OnnxRules::gru),
            rule(
                    BatchNormOp.class,
                    (context, op) -> context.withParameters("BatchNormalization", Map.of("epsilon", op.epsilon()))),
            rule(L2NormalizeOp.class, (context, op) -> l2Normalize(context)),
            rule(ActivationOp.class, (context, op) -> activation(context.scope(), op.kind(), context.input())),
            rule(LeakyReluOp.class, (context, op) -> context.apply("LeakyRelu", Map.of("alpha", op.slope()))),
            rule(DropoutOp.class, (context, op) -> context.input()),
            rule(
                    ScaleOp.class,
                    (context, op) -> context.scope()
                            .apply("Mul", context.input(), context.scope().number(op.factor()))),
            rule(CombineOp.class, OnnxRules::combine),
            rule(PoolOp.class, (context, op) -> pool(context, op.kind(), op.height(), op.width())),
            rule(Pool1dOp.class, (context, op) -> pool(context, op.kind(), op.window())),
            rule(GlobalPoolOp.class, (context, op) -> context.apply("Global" + poolType(op.kind()), Map.of())),
            rule(FlattenOp.class, (context, op) -> context.apply("Flatten", Map.of("axis", 1))),
            rule(ReshapeOp.class, (context, op) -> context.scope().reshape(context.input(), context.outputShape())),
            rule(SliceOp.class, OnnxRules::slice),
            rule(ConcatenateOp.class, (context, op) -> context.apply("Concat", Map.of("axis", op.axis() + 1))));

    private OnnxRules() {}

    /** Returns the name of the result. */
    static String translate(NodeContext context) {
        return requireNonNull(TABLE.get(context.node().op().getClass())).apply(context);
    }

    static Set<Class<? extends Op>> ops() {
        return TABLE.keySet();
    }

    private static <T extends Op> Map.Entry<Class<? extends Op>, Function<NodeContext, String>> rule(
            Class<T> type, BiFunction<NodeContext, T, String> rule) {
        return Map.entry(
                type, context -> rule.apply(context, type.cast(context.node().op())));
    }

    private static String convolution(NodeContext context, int groups, Window... windows) {
        Map<String, Object> attributes = sliding(windows);
        attributes.put("dilations", Stream.of(windows).map(Window::dilation).toList());
        attributes.put("group", groups);
        return context.withParameters("Conv", attributes);
    }

    private static String pool(NodeContext context, PoolOp.Kind kind, Window... windows) {
        Map<String, Object> attributes = sliding(windows);
        if (kind == PoolOp.Kind.AVERAGE) {
            attributes.put("count_include_pad", 1);
        }
        return context.apply(poolType(kind), attributes);
    }

    private static String poolType(PoolOp.Kind kind) {
        return switch (kind) {
            case MAX -> "MaxPool";
            case AVERAGE -> "AveragePool";
        };
    }

    /** The pads are those before each axis, then those after. */
    private static Map<String, Object> sliding(Window... windows) {
        return new HashMap<>(Map.of(
                "kernel_shape", Stream.of(windows).map(Window::size).toList(),
                "strides", Stream.of(windows).map(Window::stride).toList(),
                "pads",
                        Stream.concat(Stream.of(windows), Stream.of(windows))
                                .map(Window::padding)
                                .toList()));
    }

    private static String activation(LayerScope scope, ActivationOp.Kind kind, String x) {
        return switch (kind) {
            case RELU -> scope.apply("Relu", x);
            case RELU6 -> scope.apply("Clip", x, scope.number(0), scope.number(6));
            case SIGMOID -> scope.apply("Sigmoid", x);
            case TANH -> scope.apply("Tanh", x);
            case GELU -> {
                // This opset has no Gelu. Runtimes know it in this form, and fuse it.
                String error = scope.apply("Erf", scope.apply("Div", x, scope.number(Math.sqrt(2))));
                String twice = scope.apply("Mul", x, scope.apply("Add", error, scope.number(1)));
                yield scope.apply("Mul", twice, scope.number(0.5));
            }
        };
    }

    private static String combine(NodeContext context, CombineOp op) {
        String type = switch (op.kind()) {
            case ADD -> "Add";
            case SUBTRACT -> "Sub";
            case MULTIPLY -> "Mul";
        };
        return context.apply(type, Map.of());
    }

    private static String l2Normalize(NodeContext context) {
        LayerScope scope = context.scope();
        String length = context.apply("ReduceL2", Map.of("axes", List.of(1), "keepdims", 1));
        return scope.apply("Div", context.input(), scope.apply("Max", length, scope.number(L2NormalizeOp.EPSILON)));
    }

    private static String slice(NodeContext context, SliceOp op) {
        LayerScope scope = context.scope();
        int first = op.first(context.inputShape());
        return scope.apply(
                "Slice",
                context.input(),
                scope.integers(first),
                scope.integers(first + context.outputShape().size(op.axis())),
                scope.integers(op.axis() + 1));
    }

    /** ONNX's GRU has the steps first, an axis for its one direction, and both biases in one tensor. */
    private static String gru(NodeContext context, GruOp op) {
        LayerScope scope = context.scope();
        int gates = 3 * op.units();
        List<String> arguments = List.of(
                scope.transpose(context.input(), 2, 0, 1),
                gates(context, "W", Shape.of(1, gates, context.inputShape().channels()), "weight_ih_l0"),
                gates(context, "R", Shape.of(1, gates, op.units()), "weight_hh_l0"),
                gates(context, "B", Shape.of(1, 2 * gates), "bias_ih_l0", "bias_hh_l0"));
        String states = scope.onnx().claim(scope.name() + "/GRU");
        scope.onnx()
                .node(
                        "GRU",
                        arguments,
                        op.lastStep() ? List.of("", states) : List.of(states),
                        Map.of("hidden_size", op.units(), "linear_before_reset", 1));
        return op.lastStep()
                ? scope.apply("Squeeze", states, scope.integers(0))
                : scope.transpose(scope.apply("Squeeze", states, scope.integers(1)), 1, 2, 0);
    }

    /** Those weights end to end, each with its first two thirds swapped: ONNX has the update gate before the reset gate. */
    private static String gates(NodeContext context, String role, Shape shape, String... weights) {
        return context.parameter(role, shape, () -> {
            double[] joined = new double[shape.elements()];
            int at = 0;
            for (String weight : weights) {
                double[] values = context.values(weight);
                int third = values.length / 3;
                for (int gate : new int[] {1, 0, 2}) {
                    System.arraycopy(values, gate * third, joined, at, third);
                    at += third;
                }
            }
            return joined;
        });
    }
}
