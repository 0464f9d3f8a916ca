package io.ringfire.internal.cuda.kernel;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.PointwiseStep;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.View;
import java.util.List;

/**
 * Shrinks each view's slice to the range of elements that the view uses. Kernel source contains offsets and lengths but
 * no addresses. After shrinking, the time steps of a sequence or the parts of a tensor have equal source, and share one
 * kernel.
 */
final class TightViews {
    private TightViews() {}

    static MapStep of(MapStep step) {
        return new MapStep(step.label(), step.domain(), step.arithmetic(), storesOf(step));
    }

    static ReduceStep of(ReduceStep step) {
        return step.with(
                step.sums().stream()
                        .map(sum -> new ReduceStep.Sum(sum.target(), of(sum.term(), step.domain())))
                        .toList(),
                storesOf(step));
    }

    static Expr of(Expr node, Domain domain) {
        return node.replaceLoads(load -> Expr.load(of(load.view(), domain)));
    }

    private static List<MapStep.Store> storesOf(PointwiseStep step) {
        return step.stores().stream()
                .map(store -> new MapStep.Store(of(store.target(), step.domain()), of(store.value(), step.domain())))
                .toList();
    }

    private static View of(View view, Domain domain) {
        boolean ascending = (view.n().stride() | view.h().stride() | view.w().stride() | view.channelStride()) >= 0;
        if (!ascending) {
            return view;
        }
        long first = view.index(0, 0, 0, 0);
        long end = view.index(domain.n() - 1, domain.h() - 1, domain.w() - 1, domain.c() - 1) + 1;
        return new View(
                view.slice().part(first, Math.min(end, view.slice().elements()) - first),
                fromZero(view.n(), domain.n()),
                fromZero(view.h(), domain.h()),
                fromZero(view.w(), domain.w()),
                view.channelStride());
    }

    private static View.Walk fromZero(View.Walk walk, int size) {
        return walk.offset(size - 1) == walk.offset(0)
                ? View.Walk.STILL
                : new View.Walk(walk.stride(), walk.divisor(), walk.shift() % walk.divisor());
    }
}
