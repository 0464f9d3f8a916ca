package io.ringfire.internal.train;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.train.run.Snapshot;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Batch norm's {@code num_batches_tracked}. No step reads it, so the host derives it from the step number. */
final class BatchNormCounters {
    private record Counter(long atStepZero, long perStep) {}

    private final Map<String, Counter> counters = new LinkedHashMap<>();

    BatchNormCounters(StateLayout layout, Snapshot start) {
        Graph graph = layout.graph();
        List<Parameter> advancing = graph.learning().stream()
                .flatMap(node -> graph.parameters(node).stream())
                .toList();
        for (Parameter parameter : graph.parameters()) {
            if (parameter.kind() == Parameter.Kind.COUNTER) {
                TensorData given = start.weights().tensors().get(parameter.name());
                long perStep = Collections.frequency(advancing, parameter);
                long atStart = given == null ? 0 : (long) given.values()[0];
                counters.put(
                        parameter.name(),
                        new Counter(atStart - perStep * start.progress().step(), perStep));
            }
        }
    }

    Weights addTo(Weights weights, long step) {
        Map<String, TensorData> tensors = new LinkedHashMap<>(weights.tensors());
        counters.forEach((name, counter) -> tensors.put(name, TensorData.of(DataType.I64, Shape.of(), i ->
                (double) (counter.atStepZero() + counter.perStep() * step))));
        return new Weights(tensors);
    }
}
