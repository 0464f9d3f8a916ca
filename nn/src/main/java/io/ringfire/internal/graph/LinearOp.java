package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * PyTorch's {@code Linear}, on a vector or on each token of [length, features].
 *
 * @param units if absent, one for each class or label value in the data
 * @param normalInit if given, fresh weights are normal with this deviation, and the bias is zero
 * @param rescaledInit if given, fresh weights are the usual ones, scaled to this deviation
 */
public record LinearOp(
        @MayBeAbsent @Nullable Integer units,
        boolean bias,
        @MayBeAbsent @Nullable Double normalInit,
        @MayBeAbsent @Nullable Double rescaledInit)
        implements KernelOp {
    public LinearOp {
        require(units == null || units >= 1, "a linear layer needs 1 or more units, not %d", units);
        require(
                normalInit == null || rescaledInit == null,
                "a linear layer takes normalInit or rescaledInit, not both");
        Double deviation = normalInit == null ? rescaledInit : normalInit;
        require(
                deviation == null || (deviation >= 0 && Double.isFinite(deviation)),
                "the deviation of fresh weights must be 0 or more, not %s",
                deviation);
    }

    @Override
    public LinearOp withClasses(int count) {
        return new LinearOp(count, bias, normalInit, rescaledInit);
    }

    @Override
    public boolean isComplete() {
        return units != null;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        Shape x = inputs.get(0);
        require(x.rank() <= 2, "it needs a vector; put a flatten layer before it");
        return x.with(x.rank() - 1, requireNonNull(units));
    }

    @Override
    public List<Parameter> parameters(String layer, List<Shape> inputs) {
        int features = inputs.get(0).size(inputs.get(0).rank() - 1);
        Parameter.Initial weights =
                normalInit == null ? Parameter.Initial.byFanIn(features) : Parameter.Initial.normal(normalInit);
        Parameter.Initial biases = normalInit == null ? weights : Parameter.Initial.constant(0);
        if (rescaledInit != null) {
            weights = new Parameter.Initial(Parameter.Distribution.RESCALED, rescaledInit);
        }
        return Parameter.affine(layer, Shape.of(requireNonNull(units), features), 1, weights, bias ? biases : null);
    }
}
