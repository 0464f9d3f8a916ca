package io.ringfire.internal.reference;

import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Slice;

/** {@link ConvolutionStep}. All three passes visit the same products, and differ only in which factor they sum into. */
final class Convolution {
    private Convolution() {}

    static void run(ConvolutionStep step, SliceValues slices) {
        ConvolutionStep.Geometry geometry = step.geometry();
        ConvolutionStep.Pass pass = step.pass();
        Domain input = geometry.input();
        Domain output = geometry.output();
        Domain filter = geometry.filter();
        double[] x = operand(step.x(), pass == ConvolutionStep.Pass.DATA_GRADIENT, slices);
        double[] w = operand(step.w(), pass == ConvolutionStep.Pass.FILTER_GRADIENT, slices);
        double[] y = operand(step.y(), pass == ConvolutionStep.Pass.FORWARD, slices);
        Window down = geometry.height();
        Window across = geometry.width();
        Evaluator.forEach(output, (n, row, column, channel) -> {
            int at = Evaluator.index(output, n, row, column, channel);
            int firstInput = channel / (output.c() / geometry.groups()) * filter.c();
            for (int r = 0; r < down.size(); r++) {
                int h = row * down.stride() - down.padding() + r * down.dilation();
                for (int s = 0; s < across.size() && h >= 0 && h < input.h(); s++) {
                    int tap = column * across.stride() - across.padding() + s * across.dilation();
                    if (tap < 0 || tap >= input.w()) {
                        continue;
                    }
                    int xAt = Evaluator.index(input, n, h, tap, firstInput);
                    int wAt = Evaluator.index(filter, channel, r, s, 0);
                    switch (pass) {
                        case FORWARD -> y[at] += dot(x, xAt, w, wAt, filter.c());
                        case DATA_GRADIENT -> addScaled(x, xAt, w, wAt, y[at], filter.c());
                        case FILTER_GRADIENT -> addScaled(w, wAt, x, xAt, y[at], filter.c());
                    }
                }
            }
        });
        slices.write(
                step.writes().get(0),
                switch (pass) {
                    case FORWARD -> y;
                    case DATA_GRADIENT -> x;
                    case FILTER_GRADIENT -> w;
                });
    }

    private static double[] operand(Slice slice, boolean isResult, SliceValues slices) {
        return isResult ? new double[Math.toIntExact(slice.elements())] : slices.read(slice);
    }

    private static double dot(double[] a, int aAt, double[] b, int bAt, int length) {
        double sum = 0;
        for (int i = 0; i < length; i++) {
            sum += a[aAt + i] * b[bAt + i];
        }
        return sum;
    }

    private static void addScaled(
            double[] target, int targetAt, double[] source, int sourceAt, double factor, int length) {
        for (int i = 0; i < length; i++) {
            target[targetAt + i] += factor * source[sourceAt + i];
        }
    }
}
