package io.ringfire.internal.onnx;

import static java.util.Objects.requireNonNull;

import ai.onnx.proto.OnnxMl.TensorProto;
import io.ringfire.internal.graph.BatchNormOp;
import io.ringfire.internal.graph.ConcatenateOp;
import io.ringfire.internal.graph.ConstantOp;
import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.DropoutOp;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.GruOp;
import io.ringfire.internal.graph.IotaOp;
import io.ringfire.internal.graph.LinearOp;
import io.ringfire.internal.graph.LstmOp;
import io.ringfire.internal.graph.MatmulOp;
import io.ringfire.internal.graph.Op;
import io.ringfire.internal.graph.PadOp;
import io.ringfire.internal.graph.ParameterOp;
import io.ringfire.internal.graph.PermuteOp;
import io.ringfire.internal.graph.PointwiseOp;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.RecurrentOp;
import io.ringfire.internal.graph.ReduceOp;
import io.ringfire.internal.graph.ReshapeOp;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.graph.SliceOp;
import io.ringfire.internal.graph.StopGradientOp;
import io.ringfire.internal.graph.TakeOp;
import io.ringfire.internal.graph.TransposedConvolutionOp;
import io.ringfire.internal.graph.Window;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Translates each primitive, in inference mode, to ONNX operators. ONNX counts the batch axis, so axis i of a row is axis i + 1
 * there. A value that is the same for all rows has a batch axis of size 1.
 */
final class OnnxRules {

    private static final Map<Class<? extends Op>, Function<NodeContext, String>> TABLE = Map.ofEntries(
            rule(
                    ParameterOp.class,
                    (context, op) -> context.scope()
                            .apply(
                                    "Unsqueeze",
                                    context.parameters().get(0),
                                    context.scope().integers(0))),
            rule(
                    ConstantOp.class,
                    (context, op) -> constant(
                            context, i -> op.values().get(i % op.values().size()))),
            rule(IotaOp.class, (context, op) -> constant(context, i -> i)),
            rule(PointwiseOp.class, OnnxRules::pointwise),
            rule(StopGradientOp.class, (context, op) -> context.input()),
            rule(DropoutOp.class, (context, op) -> context.input()),
            rule(ReshapeOp.class, (context, op) -> context.scope().reshape(context.input(), context.outputShape())),
            rule(
                    PermuteOp.class,
                    (context, op) -> context.scope()
                            .transpose(
                                    context.input(),
                                    Stream.concat(
                                                    Stream.of(0),
                                                    op.order().stream().map(axis -> axis + 1))
                                            .toArray(Integer[]::new))),
            rule(SliceOp.class, OnnxRules::slice),
            rule(PadOp.class, OnnxRules::pad),
            rule(ConcatenateOp.class, (context, op) -> context.apply("Concat", Map.of("axis", op.axis() + 1))),
            rule(ReduceOp.class, OnnxRules::reduce),
            rule(MatmulOp.class, (context, op) -> context.apply("MatMul", Map.of())),
            rule(
                    TakeOp.class,
                    (context, op) -> context.scope()
                            .apply(
                                    "Gather",
                                    context.scope()
                                            .apply(
                                                    "Squeeze",
                                                    context.input(),
                                                    context.scope().integers(0)),
                                    OnnxFunctions.cast(
                                            context.scope(),
                                            context.inputs().get(1),
                                            TensorProto.DataType.INT64_VALUE))),
            rule(
                    ConvolutionOp.class,
                    (context, op) -> convolution(context, "Conv", op.groups(), op.height(), op.width())),
            rule(
                    TransposedConvolutionOp.class,
                    (context, op) -> convolution(context, "ConvTranspose", 1, op.height(), op.width())),
            rule(LinearOp.class, (context, op) -> linear(context)),
            rule(
                    GruOp.class,
                    (context, op) -> recurrent(
                            context, op, "GRU", Map.of("hidden_size", op.units(), "linear_before_reset", 1), 1, 0, 2)),
            rule(
                    LstmOp.class,
                    (context, op) -> recurrent(context, op, "LSTM", Map.of("hidden_size", op.units()), 0, 3, 1, 2)),
            rule(
                    BatchNormOp.class,
                    (context, op) -> context.withParameters("BatchNormalization", Map.of("epsilon", op.epsilon()))),
            rule(PoolOp.class, (context, op) -> pool(context, op.kind(), op.height(), op.width())));

    private OnnxRules() {}

    /** Returns the name of the result. */
    static String translate(NodeContext context) {
        return requireNonNull(TABLE.get(context.term().op().getClass())).apply(context);
    }

    static Set<Class<? extends Op>> ops() {
        return TABLE.keySet();
    }

    private static <T extends Op> Map.Entry<Class<? extends Op>, Function<NodeContext, String>> rule(
            Class<T> type, BiFunction<NodeContext, T, String> rule) {
        return Map.entry(
                type, context -> rule.apply(context, type.cast(context.term().op())));
    }

    private static String convolution(NodeContext context, String type, int groups, Window... windows) {
        Map<String, Object> attributes = sliding(windows);
        attributes.put("dilations", Stream.of(windows).map(Window::dilation).toList());
        attributes.put("group", groups);
        return context.withParameters(type, attributes);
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

    private static String constant(NodeContext context, IntToDoubleFunction value) {
        LayerScope scope = context.scope();
        Shape shape = context.outputShape();
        String one = scope.onnx()
                .floats(
                        scope.name() + "/constant",
                        shape.withRank(shape.rank() + 1),
                        () -> IntStream.range(0, shape.elements())
                                .mapToDouble(value)
                                .toArray());
        if (!context.term().isBatched()) {
            return one;
        }
        String rows = scope.apply(
                "Shape", Map.of("end", 1), List.of(scope.onnx().inputs().get(0).name()));
        return scope.apply(
                "Expand",
                one,
                scope.apply("Concat", Map.of("axis", 0), List.of(rows, scope.integers(shape.toArray()))));
    }

    /** Runtimes fuse a ReLU into the convolution before it, but not a maximum. */
    private static String pointwise(NodeContext context, PointwiseOp op) {
        return op.kind() == Fn.MAX
                        && context.term()
                                .inputs()
                                .get(1)
                                .scalar()
                                .filter(bound -> bound == 0)
                                .isPresent()
                ? context.scope().apply("Relu", context.input())
                : OnnxFunctions.apply(context.scope(), op.kind(), context.inputs());
    }

    private static String linear(NodeContext context) {
        if (context.inputShape().rank() == 1) {
            return context.withParameters("Gemm", Map.of("transB", 1));
        }
        LayerScope scope = context.scope();
        List<String> weights = context.parameters();
        String product = scope.apply("MatMul", context.input(), scope.transpose(weights.get(0), 1, 0));
        return weights.size() == 1 ? product : scope.apply("Add", product, weights.get(1));
    }

    private static String reduce(NodeContext context, ReduceOp op) {
        List<Integer> axes =
                op.axesOf(context.inputShape()).stream().map(axis -> axis + 1).toList();
        return op.kind() == ReduceOp.Kind.MAX
                ? context.apply("ReduceMax", Map.of("axes", axes))
                : context.scope()
                        .apply(
                                "ReduceSum",
                                context.input(),
                                context.scope()
                                        .integers(axes.stream()
                                                .mapToInt(axis -> axis)
                                                .toArray()));
    }

    private static String pad(NodeContext context, PadOp op) {
        int rank = context.inputShape().rank() + 1;
        int axis = context.inputShape().axis(op.axis()) + 1;
        int[] pads = new int[2 * rank];
        pads[axis] = op.before();
        pads[rank + axis] = op.after();
        return context.scope().apply("Pad", context.input(), context.scope().integers(pads));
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

    /** ONNX has the steps first, an axis for the one direction, both biases in one tensor, and the gates in another order. */
    private static String recurrent(
            NodeContext context, RecurrentOp op, String type, Map<String, ?> attributes, int... order) {
        LayerScope scope = context.scope();
        int gates = op.gates() * op.units();
        List<String> arguments = List.of(
                scope.transpose(context.input(), 2, 0, 1),
                gates(context, "W", Shape.of(1, gates, context.inputShape().channels()), order, "weight_ih_l0"),
                gates(context, "R", Shape.of(1, gates, op.units()), order, "weight_hh_l0"),
                gates(context, "B", Shape.of(1, 2 * gates), order, "bias_ih_l0", "bias_hh_l0"));
        String states = scope.onnx().claim(scope.name() + "/" + type);
        scope.onnx().node(type, arguments, op.lastStep() ? List.of("", states) : List.of(states), attributes);
        return op.lastStep()
                ? scope.apply("Squeeze", states, scope.integers(0))
                : scope.transpose(scope.apply("Squeeze", states, scope.integers(1)), 1, 2, 0);
    }

    /** Those weights end to end, each with its gates in that order. */
    private static String gates(NodeContext context, String role, Shape shape, int[] order, String... weights) {
        return context.parameter(
                role,
                shape,
                () -> Stream.of(weights)
                        .map(context::values)
                        .flatMapToDouble(values -> {
                            int each = values.length / order.length;
                            return IntStream.of(order)
                                    .boxed()
                                    .flatMapToDouble(gate -> Arrays.stream(values, gate * each, (gate + 1) * each));
                        })
                        .toArray());
    }
}
