package io.ringfire.internal.cuda;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Plan;
import java.util.LinkedHashMap;
import java.util.Map;

/** The sizes and types of a convolution step: everything on which its cuDNN plan depends. */
record ConvolutionKey(ConvolutionStep.Pass pass, ConvolutionStep.Geometry geometry, DataType type) {
    static ConvolutionKey of(ConvolutionStep step) {
        return new ConvolutionKey(step.pass(), step.geometry(), step.x().type());
    }

    /** A plan's distinct convolutions, in order, each with the first step that runs it. */
    static Map<ConvolutionKey, ConvolutionStep> allOf(Plan plan) {
        Map<ConvolutionKey, ConvolutionStep> steps = new LinkedHashMap<>();
        plan.steps().stream()
                .filter(ConvolutionStep.class::isInstance)
                .map(ConvolutionStep.class::cast)
                .forEach(step -> steps.putIfAbsent(of(step), step));
        return steps;
    }
}
