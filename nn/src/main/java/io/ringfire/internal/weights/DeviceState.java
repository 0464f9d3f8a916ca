package io.ringfire.internal.weights;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Parameter;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepSpec;
import io.ringfire.internal.planner.layout.UpdateRule;
import io.ringfire.internal.planner.optimizer.GroupTable;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/** Moves weights between PyTorch's layout on the host and the planner's on a device. */
public record DeviceState(StateLayout layout, Workspace workspace) {
    public void putWeights(Weights weights) {
        put(layout.weights(), weights);
        if (!layout.filters().equals(layout.weights())) {
            put(layout.filters(), weights);
        }
    }

    /** Overwrites only those weights. */
    public void replace(Weights some) {
        for (Parameter parameter : layout.stage().parameters()) {
            if (some.tensors().containsKey(parameter.name())) {
                Stream.of(layout.weights(), layout.filters())
                        .distinct()
                        .forEach(flat -> put(flat, parameter, some.get(parameter.name())));
            }
        }
    }

    public void putScaling(String input, Scaling scaling) {
        putScaling(layout.scaling(input), scaling, "input '" + input + "'");
    }

    /** Sends the tables that a training step reads and never changes. */
    public void putSettings(StepSpec training) {
        GroupTable.send(layout, training.rule(), workspace);
        if (training.objective() instanceof Objective.Numbers numbers) {
            putScaling(layout.labelScaling(), numbers.labels(), "the label");
        }
    }

    /** Takes tensors named as in "fc.weight.exp_avg". With no tensors the optimizer stays at rest. */
    public void putOptimizer(UpdateRule rule, Weights tensors) {
        if (!tensors.tensors().isEmpty()) {
            rule.states().forEach(name -> put(layout.optimizerState(name), tensors, "." + name));
        }
    }

    private void putScaling(Slice target, Scaling scaling, String what) {
        BadInputException.require(
                2L * scaling.mean().size() == target.elements(),
                "%s has %d channels but %d means",
                what,
                target.elements() / 2,
                scaling.mean().size());
        double[] values = Stream.concat(
                        scaling.mean().stream(), scaling.deviation().stream().map(deviation -> 1 / deviation))
                .mapToDouble(Double::doubleValue)
                .toArray();
        workspace.write(target, target.type().encode(values));
    }

    /** Fills a buffer that is laid out like the weights with those of the tensors that it has a place for. */
    public void put(Slice flat, Weights tensors) {
        put(flat, tensors, "");
    }

    private void put(Slice flat, Weights tensors, String suffix) {
        for (Parameter parameter : parametersIn(layout, flat)) {
            put(flat, parameter, tensors.get(parameter.name() + suffix));
        }
    }

    private void put(Slice flat, Parameter parameter, TensorData tensor) {
        double[] values = tensor.values();
        Slice part = layout.part(flat, parameter.name());
        ByteBuffer bytes = part.type().allocate(part.elements());
        IntUnaryOperator place = placeOnDevice(layout, parameter);
        for (int i = 0; i < values.length; i++) {
            part.type().put(bytes, place.applyAsInt(i) * part.type().bytes(), values[i]);
        }
        workspace.write(part, bytes);
    }

    /** The tensors in a buffer that is laid out like the weights. */
    public Weights get(Slice flat) {
        return unpack(layout, flat, workspace.read(flat));
    }

    /** The tensors in a copy of such a buffer. */
    public static Weights unpack(StateLayout layout, Slice flat, ByteBuffer bytes) {
        Map<String, TensorData> tensors = new LinkedHashMap<>();
        for (Parameter parameter : parametersIn(layout, flat)) {
            Slice part = layout.part(flat, parameter.name());
            DataType type = part.type();
            int start = Math.toIntExact(part.byteOffset() - flat.byteOffset());
            IntUnaryOperator place = placeOnDevice(layout, parameter);
            tensors.put(
                    parameter.name(),
                    TensorData.of(
                            flat.type(),
                            parameter.shape(),
                            i -> type.get(bytes, start + place.applyAsInt(i) * type.bytes())));
        }
        return new Weights(tensors);
    }

    /** The optimizer's states and the gradients end where the trained weights do. */
    private static List<Parameter> parametersIn(StateLayout layout, Slice flat) {
        boolean all = flat.elements() == layout.weights().elements();
        return layout.stage().parameters().stream()
                .filter(parameter ->
                        parameter.kind() != Parameter.Kind.COUNTER && (all || layout.isTrained(parameter.name())))
                .toList();
    }

    private static IntUnaryOperator placeOnDevice(StateLayout layout, Parameter parameter) {
        if (parameter.shape().rank() == 1) {
            return i -> i;
        }
        Domain device = layout.deviceShape(parameter);
        int inputs = parameter.shape().size(1);
        int taps = device.h() * device.w();
        return i -> (i / taps / inputs * taps + i % taps) * device.c() + i / taps % inputs;
    }
}
