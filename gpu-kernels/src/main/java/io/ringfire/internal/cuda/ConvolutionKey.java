package io.ringfire.internal.cuda;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Plan;
import java.util.LinkedHashMap;
import java.util.Map;

/** The sizes and types of a convolution step: everything on which its cuDNN plan depends. */
record ConvolutionKey(ConvolutionStep.Pass pass, ConvolutionStep.Geometry geometry, DataType type) {
    private static final int SMALLEST_PATCH = 4;

    static ConvolutionKey of(ConvolutionStep step) {
        return new ConvolutionKey(
                step.pass(), withoutPatches(step.geometry()), step.x().type());
    }

    /**
     * A convolution over patches that tile the image, as one of stride 1 on the same memory: each band of patches is an image, and a
     * patch's line is one pixel. For large strides, cuDNN may have no exact engine with tensor cores.
     */
    private static ConvolutionStep.Geometry withoutPatches(ConvolutionStep.Geometry geometry) {
        Domain image = geometry.input();
        int side = geometry.height().size();
        Window patch = new Window(side, side, 0, 1);
        if (side < SMALLEST_PATCH
                || geometry.groups() > 1
                || !geometry.height().equals(patch)
                || !geometry.width().equals(patch)
                || image.h() % side != 0
                || image.w() % side != 0) {
            return geometry;
        }
        return new ConvolutionStep.Geometry(
                new Domain(image.n() * (image.h() / side), side, image.w() / side, side * image.c()),
                geometry.outputChannels(),
                new Window(side, 1, 0, 1),
                Window.POINT);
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
