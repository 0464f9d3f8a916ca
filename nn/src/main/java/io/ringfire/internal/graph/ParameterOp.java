package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.util.List;

/**
 * A tensor of weights. Fresh ones are normal.
 *
 * @param role what follows the layer's name and a dot in the tensor's name; empty for the layer's name alone
 */
public record ParameterOp(@MayBeAbsent(otherwise = "\"\"") String role, Shape shape, double mean, double deviation)
        implements PrimitiveOp {
    public ParameterOp {
        require(shape.rank() >= 1 && shape.rank() <= Shape.MAX_RANK, "a parameter has 1 to 5 axes, not %s", shape);
        require(
                deviation >= 0 && Double.isFinite(deviation) && Double.isFinite(mean) && (mean == 0 || deviation == 0),
                "a parameter starts as a finite constant, or normal around 0; not with mean %s and deviation %s",
                mean,
                deviation);
    }

    @Override
    public boolean takes(int inputs) {
        return inputs == 0;
    }

    @Override
    public Shape outputShape(List<Shape> inputs) {
        return shape;
    }

    public String name(String layer) {
        return role.isEmpty() ? layer : layer + "." + role;
    }

    @Override
    public List<Parameter> parameters(String layer, List<Shape> inputs) {
        return List.of(new Parameter(
                name(layer),
                shape,
                0,
                Parameter.Kind.WEIGHT,
                deviation == 0 ? Parameter.Initial.constant(mean) : Parameter.Initial.normal(deviation)));
    }
}
