package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;
import java.util.function.BiFunction;

/** One recurrent layer over [features, steps], from states of zeros. */
public sealed interface RecurrentOp extends KernelOp permits GruOp, LstmOp {
    /** The plan has four steps for each. */
    int MAX_STEPS = 4096;

    int units();

    /** Whether it yields only the last state, [units], and not all, [units, steps]. */
    boolean lastStep();

    /** The parts that each weight holds, in PyTorch's order. */
    int gates();

    @Override
    default Shape outputShape(List<Shape> inputs) {
        int steps = Op.sequence(inputs).width();
        require(
                steps <= MAX_STEPS,
                "a recurrent layer takes at most %d steps; shorten the sequence with a stride or a pool",
                MAX_STEPS);
        return lastStep() ? Shape.of(units()) : Shape.of(units(), steps);
    }

    @Override
    default List<Parameter> parameters(String layer, List<Shape> inputs) {
        BiFunction<String, Shape, Parameter> of = (role, shape) ->
                new Parameter(layer + "." + role, shape, Parameter.Kind.WEIGHT, Parameter.Initial.byFanIn(units()));
        int outputs = gates() * units();
        return List.of(
                of.apply("weight_ih_l0", Shape.of(outputs, inputs.get(0).channels())),
                of.apply("weight_hh_l0", Shape.of(outputs, units())),
                of.apply("bias_ih_l0", Shape.of(outputs)),
                of.apply("bias_hh_l0", Shape.of(outputs)));
    }
}
