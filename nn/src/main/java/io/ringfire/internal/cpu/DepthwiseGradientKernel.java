package io.ringfire.internal.cpu;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.List;

/**
 * The filter gradient of a depthwise {@link ConvolutionStep} on images smaller than the kernel. oneDNN's depthwise code
 * refuses such images, and its general code is slow because it takes one channel at a time.
 */
final class DepthwiseGradientKernel implements Runnable {
    /** Along one axis, the {@code count} outputs from {@code output} for which a tap lies inside the image. */
    private record Reach(int output, int input, int count) {
        static Reach of(Window window, int tap, int length) {
            int offset = tap * window.dilation() - window.padding();
            int first = Math.max(0, -Math.floorDiv(offset, window.stride()));
            int end = Math.min(window.positions(length), Math.floorDiv(length - 1 - offset, window.stride()) + 1);
            return new Reach(first, first * window.stride() + offset, end - first);
        }
    }

    private final List<Runnable> taps = new ArrayList<>();

    static boolean suits(ConvolutionStep.Geometry geometry) {
        Domain input = geometry.input();
        return geometry.groups() > 1
                && geometry.groups() == input.c()
                && geometry.groups() == geometry.outputChannels()
                && (input.h() < geometry.height().span()
                        || input.w() < geometry.width().span());
    }

    DepthwiseGradientKernel(ConvolutionStep step, KernelContext context) {
        ConvolutionStep.Geometry geometry = step.geometry();
        Domain filter = geometry.filter();
        TypedMemory w = context.memory(step.w());
        int area = filter.h() * filter.w();
        double[] zeros = new double[filter.n()];
        for (int i = 0; i < area; i++) {
            int tap = i;
            ReduceKernel.Sink sink = (group, totals) -> {
                for (int c = 0; c < totals.length; c++) {
                    w.put((long) c * area + tap, totals[c]);
                }
            };
            Reach down = Reach.of(
                    geometry.height(), tap / filter.w(), geometry.input().h());
            Reach across = Reach.of(
                    geometry.width(), tap % filter.w(), geometry.input().w());
            taps.add(
                    down.count() > 0 && across.count() > 0
                            ? new ReduceKernel<>(products(step, down, across), FloatTiles.ARITHMETIC, context, sink)
                            : () -> sink.store(0, zeros));
        }
    }

    private static ReduceStep products(ConvolutionStep step, Reach down, Reach across) {
        ConvolutionStep.Geometry geometry = step.geometry();
        Domain input = geometry.input();
        Expr x = pixels(step.x(), input, down.input(), across.input(), geometry.height(), geometry.width());
        Expr y = pixels(step.y(), geometry.output(), down.output(), across.output(), Window.POINT, Window.POINT);
        Domain domain = new Domain(input.n(), down.count(), across.count(), input.c());
        return new ReduceStep(
                step.label(), domain, DataType.F32, input.n(), 0, 1, List.of(new ReduceStep.Sum(step.w(), x.times(y))));
    }

    /** A dense tensor's pixels from a corner on, at the windows' strides. */
    private static Expr pixels(Slice tensor, Domain shape, int top, int left, Window down, Window across) {
        long line = (long) shape.w() * shape.c();
        long first = top * line + (long) left * shape.c();
        return Expr.load(View.strided(
                tensor.part(first, tensor.elements() - first),
                shape.h() * line,
                down.stride() * line,
                (long) across.stride() * shape.c(),
                1));
    }

    @Override
    public void run() {
        taps.forEach(Runnable::run);
    }
}
