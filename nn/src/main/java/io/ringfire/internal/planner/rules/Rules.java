package io.ringfire.internal.planner.rules;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.graph.BatchNormOp;
import io.ringfire.internal.graph.ConcatenateOp;
import io.ringfire.internal.graph.ConstantOp;
import io.ringfire.internal.graph.ConvolutionOp;
import io.ringfire.internal.graph.DropoutOp;
import io.ringfire.internal.graph.GruOp;
import io.ringfire.internal.graph.IotaOp;
import io.ringfire.internal.graph.LinearOp;
import io.ringfire.internal.graph.LstmOp;
import io.ringfire.internal.graph.MatmulOp;
import io.ringfire.internal.graph.Op;
import io.ringfire.internal.graph.PadOp;
import io.ringfire.internal.graph.ParameterOp;
import io.ringfire.internal.graph.PermuteOp;
import io.ringfire.internal.graph.PointwiseOp;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.ReduceOp;
import io.ringfire.internal.graph.ReshapeOp;
import io.ringfire.internal.graph.SliceOp;
import io.ringfire.internal.graph.StopGradientOp;
import io.ringfire.internal.graph.TakeOp;
import io.ringfire.internal.graph.TransposedConvolutionOp;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The table of rules: for each primitive, its forward steps and its gradient. */
public final class Rules {
    private static final Map<Class<? extends Op>, Function<LoweringContext, LoweringContext.Lowered>> TABLE =
            Map.ofEntries(
                    rule(ParameterOp.class, SourceRules::parameter),
                    rule(ConstantOp.class, SourceRules::constant),
                    rule(IotaOp.class, (context, op) -> SourceRules.iota(context)),
                    rule(DropoutOp.class, SourceRules::dropout),
                    rule(PointwiseOp.class, PointwiseRule::lower),
                    rule(StopGradientOp.class, (context, op) -> LoweringContext.Lowered.fixed(context.input(0))),
                    rule(ReshapeOp.class, (context, op) -> ShapeRules.reshape(context)),
                    rule(PermuteOp.class, ShapeRules::permute),
                    rule(SliceOp.class, ShapeRules::slice),
                    rule(PadOp.class, ShapeRules::pad),
                    rule(ConcatenateOp.class, ShapeRules::concatenate),
                    rule(ReduceOp.class, ReduceRule::lower),
                    rule(MatmulOp.class, (context, op) -> MatmulRule.lower(context)),
                    rule(TakeOp.class, (context, op) -> TakeRule.lower(context)),
                    rule(ConvolutionOp.class, ConvolutionRule::lower),
                    rule(TransposedConvolutionOp.class, ConvolutionRule::transposed),
                    rule(LinearOp.class, ConvolutionRule::linear),
                    rule(GruOp.class, RecurrentRule::lower),
                    rule(LstmOp.class, RecurrentRule::lower),
                    rule(BatchNormOp.class, BatchNormRule::lower),
                    rule(PoolOp.class, PoolRule::lower));

    private Rules() {}

    static LoweringContext.Lowered lower(LoweringContext context) {
        return requireNonNull(TABLE.get(context.term.op().getClass())).apply(context);
    }

    public static Set<Class<? extends Op>> ops() {
        return TABLE.keySet();
    }

    private static <T extends Op>
            Map.Entry<Class<? extends Op>, Function<LoweringContext, LoweringContext.Lowered>> rule(
                    Class<T> type, BiFunction<LoweringContext, T, LoweringContext.Lowered> rule) {
        return Map.entry(type, context -> rule.apply(context, type.cast(context.term.op())));
    }
}
