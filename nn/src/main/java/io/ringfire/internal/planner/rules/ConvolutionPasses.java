package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;
import java.util.stream.Stream;

/** Plans the forward pass, the data gradient and the filter gradient of one convolution. */
record ConvolutionPasses(LoweringContext context, String role, ConvolutionStep.Geometry geometry) {
    Value forward(Slice x) {
        Slice y = context.emit.activation(geometry.output());
        add(ConvolutionStep.Pass.FORWARD, x, context.filter(role), y);
        return Value.in(y, geometry.output());
    }

    void filterGradient(Slice x, Slice dy) {
        add(ConvolutionStep.Pass.FILTER_GRADIENT, x, context.gradientTarget(role, x.type()), dy);
    }

    Value dataGradient(Slice dy) {
        Window height = geometry.height();
        Window width = geometry.width();
        boolean pointwise = Stream.of(height, width).allMatch(window -> window.size() == 1 && window.padding() == 0);
        if (pointwise && height.stride() * width.stride() > 1) {
            return stridedPointwiseGradient(dy);
        }
        Slice dx = context.emit.activation(geometry.input());
        add(ConvolutionStep.Pass.DATA_GRADIENT, dx, context.filter(role), dy);
        return Value.in(dx, geometry.input());
    }

    /** The positions that the stride skips have no gradient, so only the others are computed and stored. */
    private Value stridedPointwiseGradient(Slice dy) {
        Domain visited =
                Regions.withChannels(geometry.output(), geometry.input().c());
        ConvolutionPasses dense = new ConvolutionPasses(
                context,
                role,
                new ConvolutionStep.Geometry(
                        visited, geometry.outputChannels(), Window.POINT, Window.POINT, geometry.groups()));
        int down = geometry.height().stride();
        int across = geometry.width().stride();
        Expr skipped = new Expr.Index(Axis.H, down).plus(new Expr.Index(Axis.W, across));
        Expr gradient = Regions.repeated(context.emit.store(dense.dataGradient(dy)), visited, down, across);
        return new Value(geometry.input(), gradient.where(skipped.apply(Fn.EQUAL, Expr.ZERO)));
    }

    private void add(ConvolutionStep.Pass pass, Slice x, Slice w, Slice y) {
        context.emit.add(new ConvolutionStep(context.emit.label(), pass, geometry, x, w, y));
    }
}
