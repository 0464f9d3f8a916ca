package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.LinearOp;
import io.ringfire.internal.graph.TransposedConvolutionOp;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.Regions;
import io.ringfire.internal.planner.emit.Value;

/** Convolutions and linear layers. The bias is added by whichever step reads the result. */
final class ConvolutionRule {
    private ConvolutionRule() {}

    static LoweringContext.Lowered linear(LoweringContext context, LinearOp op) {
        return lower(context, Window.POINT, Window.POINT, 1, op.bias());
    }

    static LoweringContext.Lowered lower(LoweringContext context, ConvolutionOp op) {
        return lower(context, op.height(), op.width(), op.groups(), op.bias());
    }

    /** The passes of the convolution from its output to its input, with forward and data gradient swapped. */
    static LoweringContext.Lowered transposed(LoweringContext context, TransposedConvolutionOp op) {
        Slice x = context.emit.activation(context.input(0));
        ConvolutionPasses reverse = new ConvolutionPasses(
                context,
                "weight",
                new ConvolutionStep.Geometry(
                        context.outputDomain(), context.input(0).domain().c(), op.height(), op.width()));
        Value y = reverse.dataGradient(x);
        return new LoweringContext.Lowered(
                op.bias() ? y.with(y.expr().plus(context.perChannel("bias"))) : y, gradient -> {
                    Slice dy = context.emit.activation(gradient);
                    if (context.isTrained("weight")) {
                        reverse.filterGradient(dy, x);
                    }
                    if (context.isTrained("bias")) {
                        context.sumGradient("bias", gradient);
                    }
                    context.passGradient(0, () -> reverse.forward(dy));
                });
    }

    private static LoweringContext.Lowered lower(
            LoweringContext context, Window height, Window width, int groups, boolean bias) {
        Emitter emit = context.emit;
        Domain input = context.input(0).domain();
        Domain output = context.outputDomain();
        int inputs = context.channels(context.inputShape(0));
        int outputs = context.channels(context.outputShape());
        // Padding channels would move the borders of groups, unless each channel is a group.
        boolean bare = groups > 1 && (groups != inputs || groups != outputs);
        ConvolutionStep.Geometry geometry = bare
                ? new ConvolutionStep.Geometry(Regions.withChannels(input, inputs), outputs, height, width, groups)
                : new ConvolutionStep.Geometry(input, output.c(), height, width, groups == 1 ? 1 : input.c());
        ConvolutionPasses product = new ConvolutionPasses(context, "weight", geometry);
        Slice x = Regions.repadded(emit, context.input(0), inputs, geometry.input());
        Value y = Value.in(Regions.repadded(emit, product.forward(x), outputs, output), output);
        return new LoweringContext.Lowered(bias ? y.with(y.expr().plus(context.perChannel("bias"))) : y, gradient -> {
            if (!context.isTrained("weight") && !context.wantsGradient(0)) {
                // Only the bias learns, and its one sum needs no stored gradient.
                context.sumGradient("bias", gradient);
                return;
            }
            Slice dy = Regions.repadded(emit, gradient, outputs, geometry.output());
            if (context.isTrained("weight")) {
                product.filterGradient(x, dy);
            }
            if (context.isTrained("bias")) {
                context.sumGradient("bias", gradient);
            }
            context.passGradient(0, () -> {
                Value dx = product.dataGradient(dy);
                return bare ? Value.in(Regions.repadded(emit, dx, inputs, input), input) : dx;
            });
        });
    }
}
