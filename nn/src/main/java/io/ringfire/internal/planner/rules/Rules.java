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
    private static final Map<Class<? extends Op>, Function<Site, Site.Lowered>> TABLE = Map.ofEntries(
            rule(ConvolutionOp.class, ConvolutionRule::lower),
            rule(Convolution1dOp.class, (site, op) -> ConvolutionRule.lower(site, op.overImage())),
            rule(LinearOp.class, ConvolutionRule::linear),
            rule(GruOp.class, GruRule::lower),
            rule(BatchNormOp.class, BatchNormRule::lower),
            rule(L2NormalizeOp.class, (site, op) -> L2NormalizeRule.lower(site)),
            rule(ActivationOp.class, PointwiseRules::activation),
            rule(LeakyReluOp.class, PointwiseRules::leakyRelu),
            rule(DropoutOp.class, PointwiseRules::dropout),
            rule(ScaleOp.class, PointwiseRules::scale),
            rule(CombineOp.class, CombineRule::lower),
            rule(PoolOp.class, PoolRule::lower),
            rule(Pool1dOp.class, (site, op) -> PoolRule.lower(site, op.overImage())),
            rule(GlobalPoolOp.class, PoolRule::global),
            rule(FlattenOp.class, (site, op) -> ShapeRules.reshape(site)),
            rule(ReshapeOp.class, (site, op) -> ShapeRules.reshape(site)),
            rule(SliceOp.class, ShapeRules::slice),
            rule(ConcatenateOp.class, ShapeRules::concatenate));

    private Rules() {}

    static Site.Lowered lower(Site site) {
        return requireNonNull(TABLE.get(site.node.op().getClass())).apply(site);
    }

    public static Set<Class<? extends Op>> ops() {
        return TABLE.keySet();
    }

    private static <T extends Op> Map.Entry<Class<? extends Op>, Function<Site, Site.Lowered>> rule(
            Class<T> type, BiFunction<Site, T, Site.Lowered> rule) {
        return Map.entry(type, site -> rule.apply(site, type.cast(site.node.op())));
    }
}
