package io.ringfire.internal.planner.rules;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.ActivationOp;
import io.ringfire.internal.graph.BatchNormOp;
import io.ringfire.internal.graph.CombineOp;
import io.ringfire.internal.graph.ConcatenateOp;
import io.ringfire.internal.graph.Convolution1dOp;
import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.DropoutOp;
import io.ringfire.internal.graph.FlattenOp;
import io.ringfire.internal.graph.GlobalPoolOp;
import io.ringfire.internal.graph.GruOp;
import io.ringfire.internal.graph.L2NormalizeOp;
import io.ringfire.internal.graph.LeakyReluOp;
import io.ringfire.internal.graph.LinearOp;
import io.ringfire.internal.graph.Op;
import io.ringfire.internal.graph.Pool1dOp;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.ReshapeOp;
import io.ringfire.internal.graph.ScaleOp;
import io.ringfire.internal.graph.SliceOp;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The table of rules: one for each op. */
public final class Rules {
    private static final Map<Class<? extends Op>, Function<LoweringContext, LoweringContext.Lowered>> TABLE =
            Map.ofEntries(
                    rule(ConvolutionOp.class, ConvolutionRule::lower),
                    rule(Convolution1dOp.class, (context, op) -> ConvolutionRule.lower(context, op.overImage())),
                    rule(LinearOp.class, ConvolutionRule::linear),
                    rule(GruOp.class, GruRule::lower),
                    rule(BatchNormOp.class, BatchNormRule::lower),
                    rule(L2NormalizeOp.class, (context, op) -> L2NormalizeRule.lower(context)),
                    rule(ActivationOp.class, PointwiseRules::activation),
                    rule(LeakyReluOp.class, PointwiseRules::leakyRelu),
                    rule(DropoutOp.class, PointwiseRules::dropout),
                    rule(ScaleOp.class, PointwiseRules::scale),
                    rule(CombineOp.class, CombineRule::lower),
                    rule(PoolOp.class, PoolRule::lower),
                    rule(Pool1dOp.class, (context, op) -> PoolRule.lower(context, op.overImage())),
                    rule(GlobalPoolOp.class, PoolRule::global),
                    rule(FlattenOp.class, (context, op) -> ShapeRules.reshape(context)),
                    rule(ReshapeOp.class, (context, op) -> ShapeRules.reshape(context)),
                    rule(SliceOp.class, ShapeRules::slice),
                    rule(ConcatenateOp.class, ShapeRules::concatenate));

    private Rules() {}

    static LoweringContext.Lowered lower(LoweringContext context) {
        return requireNonNull(TABLE.get(context.node.op().getClass())).apply(context);
    }

    public static Set<Class<? extends Op>> ops() {
        return TABLE.keySet();
    }

    private static <T extends Op>
            Map.Entry<Class<? extends Op>, Function<LoweringContext, LoweringContext.Lowered>> rule(
                    Class<T> type, BiFunction<LoweringContext, T, LoweringContext.Lowered> rule) {
        return Map.entry(type, context -> rule.apply(context, type.cast(context.node.op())));
    }
}
