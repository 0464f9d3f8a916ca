package io.ringfire.internal.graph;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.MayBeAbsent;
import io.ringfire.internal.graph.Parameter.Initial;
import io.ringfire.internal.graph.Parameter.Kind;
import java.util.List;

/** PyTorch's batch norm over the first axis of a row. {@code momentum} is the weight of the new statistic. */
public record BatchNormOp(
        double epsilon,
        double momentum,
        @MayBeAbsent(otherwise = "false") boolean frozenScale) implements KernelOp {
    public BatchNormOp {
        BadInputException.require(
                epsilon > 0 && Double.isFinite(epsilon), "batch norm needs an epsilon above 0, not %s", epsilon);
        BadInputException.require(
                momentum >= 0 && momentum <= 1, "batch norm needs a momentum from 0 to 1, not %s", momentum);
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        BadInputException.require(inputs.get(0).rank() <= 3, "it needs a vector, a sequence or an image");
        return inputs.get(0);
    }

    @Override
    public List<Parameter> parameters(String layer, List<Shape> inputs) {
        Shape channels = Shape.of(inputs.get(0).channels());
        return List.of(
                new Parameter(
                        layer + ".weight", channels, frozenScale ? Kind.FROZEN : Kind.WEIGHT, Initial.constant(1)),
                new Parameter(layer + ".bias", channels, Kind.WEIGHT, Initial.constant(0)),
                new Parameter(layer + ".running_mean", channels, Kind.STATISTIC, Initial.constant(0)),
                new Parameter(layer + ".running_var", channels, Kind.STATISTIC, Initial.constant(1)),
                new Parameter(layer + ".num_batches_tracked", Shape.of(), Kind.COUNTER, Initial.constant(0)));
    }
}
