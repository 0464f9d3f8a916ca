package io.ringfire.internal.planner.rules;

import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.LinearOp;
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

    static Site.Lowered linear(Site site, LinearOp op) {
        return lower(site, Window.POINT, Window.POINT, 1, op.bias());
    }

    static Site.Lowered lower(Site site, ConvolutionOp op) {
        return lower(site, op.height(), op.width(), op.groups(), op.bias());
    }

    private static Site.Lowered lower(Site site, Window height, Window width, int groups, boolean bias) {
        Emitter emit = site.emit;
        Domain input = site.input(0).domain();
        Domain output = site.outputDomain();
        int inputs = site.inputShape(0).channels();
        int outputs = site.outputShape().channels();
        // Padding channels would move the borders of groups, unless each channel is a group.
        boolean bare = groups > 1 && (groups != inputs || groups != outputs);
        ConvolutionStep.Geometry geometry = bare
                ? new ConvolutionStep.Geometry(Regions.withChannels(input, inputs), outputs, height, width, groups)
                : new ConvolutionStep.Geometry(input, output.c(), height, width, groups == 1 ? 1 : input.c());
        Product product = new Product(site, "weight", geometry);
        Slice x = Regions.repadded(emit, site.input(0), inputs, geometry.input());
        Value y = Value.in(Regions.repadded(emit, product.forward(x), outputs, output), output);
        return new Site.Lowered(bias ? y.with(y.expr().plus(site.perChannel("bias"))) : y, gradient -> {
            if (!site.isTrained("weight") && !site.wantsGradient(0)) {
                // Only the bias learns, and its one sum needs no stored gradient.
                site.sumGradient("bias", gradient);
                return;
            }
            Slice dy = Regions.repadded(emit, gradient, outputs, geometry.output());
            if (site.isTrained("weight")) {
                product.filterGradient(x, dy);
            }
            if (site.isTrained("bias")) {
                site.sumGradient("bias", gradient);
            }
            site.passGradient(0, () -> {
                Value dx = product.dataGradient(dy);
                return bare ? Value.in(Regions.repadded(emit, dx, inputs, input), input) : dx;
            });
        });
    }
}
