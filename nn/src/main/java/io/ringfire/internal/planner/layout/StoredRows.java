package io.ringfire.internal.planner.layout;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Slice;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The device buffers that hold data rows, in the same byte layout as their files.
 *
 * @param images if given, the size at which all images are stored; each slot's box is then resized to the input's
 * @param weighted whether each row has a weight
 * @param length that of stored rows of ids, of which a plan may read only the start; 0 for the network's
 */
public record StoredRows(
        String name,
        long capacity,
        Map<String, DataType> inputTypes,
        GatherStep.@Nullable Source images,
        boolean weighted,
        int length) {
    public StoredRows(String name, long capacity, Map<String, DataType> inputTypes) {
        this(name, capacity, inputTypes, null, false, 0);
    }

    /** For a plan that is only measured. */
    public static StoredRows none(Graph graph) {
        return new StoredRows(
                "no", 0, graph.inputs().stream().collect(Collectors.toMap(input -> input, input -> DataType.U8)));
    }

    public Slice input(Graph graph, String input) {
        return column("input " + input, requireNonNull(inputTypes.get(input)), width(shape(graph, input)));
    }

    public Shape shape(Graph graph, String input) {
        return length > 0 && graph.holdsIds(input) ? graph.shape(input).with(0, length) : graph.shape(input);
    }

    public Slice labels(Graph graph, Objective objective) {
        return column("labels", objective.labelType(), width(objective.labelShape(graph)));
    }

    private int width(Shape shape) {
        return images != null && shape.rank() == 3
                ? shape.channels() * images.height() * images.width()
                : shape.elements();
    }

    public Slice weights() {
        return column("weights", DataType.F32, 1);
    }

    private Slice column(String column, DataType type, int width) {
        return Slice.of(name + " " + column, Buffer.Lifetime.LASTING, type, Math.max(1, capacity) * width);
    }
}
