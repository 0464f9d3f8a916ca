package io.ringfire.internal.onnx;

import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Protobuf;
import io.ringfire.internal.graph.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * An fp32 ONNX graph under construction. Each method that adds a value gives it a unique name, and returns that name.
 */
public final class OnnxGraph {
    private static final int IR_VERSION = 8;
    private static final int OPSET = 17;
    private static final String BATCH = "batch";

    // The numbers of onnx.proto's fields and enums.
    private static final int MODEL_IR_VERSION = 1;
    private static final int MODEL_PRODUCER = 2;
    private static final int MODEL_PRODUCER_VERSION = 3;
    private static final int MODEL_GRAPH = 7;
    private static final int MODEL_OPSET = 8;
    private static final int MODEL_METADATA = 14;
    private static final int OPSET_VERSION = 2;
    private static final int ENTRY_KEY = 1;
    private static final int ENTRY_VALUE = 2;
    private static final int GRAPH_NODE = 1;
    private static final int GRAPH_NAME = 2;
    private static final int GRAPH_INITIALIZER = 5;
    private static final int GRAPH_INPUT = 11;
    private static final int GRAPH_OUTPUT = 12;
    private static final int NODE_INPUT = 1;
    private static final int NODE_OUTPUT = 2;
    private static final int NODE_NAME = 3;
    private static final int NODE_TYPE = 4;
    private static final int NODE_ATTRIBUTE = 5;
    private static final int ATTRIBUTE_NAME = 1;
    private static final int ATTRIBUTE_FLOAT = 2;
    private static final int ATTRIBUTE_INT = 3;
    private static final int ATTRIBUTE_INTS = 8;
    private static final int ATTRIBUTE_KIND = 20;
    private static final int KIND_FLOAT = 1;
    private static final int KIND_INT = 2;
    private static final int KIND_INTS = 7;
    private static final int TENSOR_SIZE = 1;
    private static final int TENSOR_TYPE = 2;
    private static final int TENSOR_NAME = 8;
    private static final int TENSOR_BYTES = 9;
    private static final int TYPE_FLOAT = 1;
    private static final int TYPE_INT64 = 7;
    private static final int PORT_NAME = 1;
    private static final int PORT_TYPE = 2;
    private static final int TYPE_TENSOR = 1;
    private static final int TYPE_ELEMENT = 1;
    private static final int TYPE_SHAPE = 2;
    private static final int SHAPE_AXIS = 1;
    private static final int AXIS_SIZE = 1;
    private static final int AXIS_NAME = 2;

    /** An input or an output. Its shape is a row's, which follows the batch axis. */
    public record Port(String name, Shape shape) {}

    private final Protobuf graph = new Protobuf().string(GRAPH_NAME, "ringfire");
    private final Set<String> names = new HashSet<>();
    private final List<Port> inputs = new ArrayList<>();
    private final List<Port> outputs = new ArrayList<>();

    /** That name, or if it is taken the first free one of name_2, name_3 and so on. */
    String claim(String wanted) {
        String name = wanted;
        for (int number = 2; !names.add(name); number++) {
            name = wanted + "_" + number;
        }
        return name;
    }

    String input(String wanted, Shape shape) {
        return port(GRAPH_INPUT, inputs, wanted, shape);
    }

    /** An output for {@link #define} to give its value. */
    String output(String wanted, Shape shape) {
        return port(GRAPH_OUTPUT, outputs, wanted, shape);
    }

    void define(String output, String value) {
        node("Identity", List.of(value), List.of(output), Map.of());
    }

    private String port(int field, List<Port> ports, String wanted, Shape shape) {
        String name = claim(wanted);
        ports.add(new Port(name, shape));
        Protobuf axes = new Protobuf().message(SHAPE_AXIS, new Protobuf().string(AXIS_NAME, BATCH));
        shape.sizes().forEach(size -> axes.message(SHAPE_AXIS, new Protobuf().integer(AXIS_SIZE, size)));
        Protobuf tensor = new Protobuf().integer(TYPE_ELEMENT, TYPE_FLOAT).message(TYPE_SHAPE, axes);
        graph.message(
                field,
                new Protobuf().string(PORT_NAME, name).message(PORT_TYPE, new Protobuf().message(TYPE_TENSOR, tensor)));
        return name;
    }

    /** The values are asked for as the file is written. */
    String floats(String wanted, Shape shape, Supplier<double[]> values) {
        return constant(wanted, DataType.F32, shape, values);
    }

    String integers(String wanted, int... values) {
        return constant(
                wanted,
                DataType.I64,
                Shape.of(values.length),
                () -> Arrays.stream(values).asDoubleStream().toArray());
    }

    private String constant(String wanted, DataType type, Shape shape, Supplier<double[]> values) {
        String name = claim(wanted);
        Protobuf tensor = new Protobuf();
        shape.sizes().forEach(size -> tensor.integer(TENSOR_SIZE, size));
        tensor.integer(TENSOR_TYPE, type == DataType.F32 ? TYPE_FLOAT : TYPE_INT64)
                .string(TENSOR_NAME, name)
                .bytes(
                        TENSOR_BYTES,
                        (long) shape.elements() * type.bytes(),
                        () -> type.encode(values.get()).array());
        graph.message(GRAPH_INITIALIZER, tensor);
        return name;
    }

    /**
     * @param results names from {@link #claim}, or empty for a result that is not wanted
     * @param attributes each an Integer, a Double or a list of Integers
     */
    void node(String type, List<String> arguments, List<String> results, Map<String, ?> attributes) {
        Protobuf node = new Protobuf();
        arguments.forEach(name -> node.string(NODE_INPUT, name));
        results.forEach(name -> node.string(NODE_OUTPUT, name));
        node.string(NODE_NAME, results.get(results.size() - 1)).string(NODE_TYPE, type);
        new TreeMap<>(attributes).forEach((name, value) -> node.message(NODE_ATTRIBUTE, attribute(name, value)));
        graph.message(GRAPH_NODE, node);
    }

    private static Protobuf attribute(String name, Object value) {
        Protobuf attribute = new Protobuf().string(ATTRIBUTE_NAME, name);
        if (value instanceof List<?> list) {
            list.forEach(each -> attribute.integer(ATTRIBUTE_INTS, (Integer) each));
            return attribute.integer(ATTRIBUTE_KIND, KIND_INTS);
        }
        return value instanceof Double number
                ? attribute.float32(ATTRIBUTE_FLOAT, number).integer(ATTRIBUTE_KIND, KIND_FLOAT)
                : attribute.integer(ATTRIBUTE_INT, (Integer) value).integer(ATTRIBUTE_KIND, KIND_INT);
    }

    public List<Port> inputs() {
        return List.copyOf(inputs);
    }

    public List<Port> outputs() {
        return List.copyOf(outputs);
    }

    /** The contents of an .onnx file. Equal graphs give equal bytes. */
    public Protobuf toModel(Map<String, String> metadata) {
        Protobuf model = new Protobuf()
                .integer(MODEL_IR_VERSION, IR_VERSION)
                .string(MODEL_PRODUCER, "Ringfire")
                .string(
                        MODEL_PRODUCER_VERSION,
                        requireNonNullElse(OnnxGraph.class.getPackage().getImplementationVersion(), ""))
                .message(MODEL_GRAPH, graph)
                .message(MODEL_OPSET, new Protobuf().integer(OPSET_VERSION, OPSET));
        new TreeMap<>(metadata)
                .forEach((key, value) -> model.message(
                        MODEL_METADATA, new Protobuf().string(ENTRY_KEY, key).string(ENTRY_VALUE, value)));
        BadInputException.require(
                model.size() <= Integer.MAX_VALUE,
                "the model takes %,d bytes, but an ONNX file holds at most 2 GiB",
                model.size());
        return model;
    }
}
