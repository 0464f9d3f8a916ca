package io.ringfire.internal.cuda;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Plan;
import java.util.LinkedHashMap;
import java.util.Map;

/** All of a step that its cuDNN plan depends on. */
record Convolution(ConvolutionStep.Pass pass, ConvolutionStep.Geometry geometry, DataType type) {
    static Convolution of(ConvolutionStep step) {
        return new Convolution(step.pass(), step.geometry(), step.x().type());
    }

    /** A plan's distinct convolutions, in order, each with the first step that runs it. */
    static Map<Convolution, ConvolutionStep> allOf(Plan plan) {
        Map<Convolution, ConvolutionStep> steps = new LinkedHashMap<>();
        plan.steps().stream()
                .filter(ConvolutionStep.class::isInstance)
                .map(ConvolutionStep.class::cast)
                .forEach(step -> steps.putIfAbsent(of(step), step));
        return steps;
    }
}
