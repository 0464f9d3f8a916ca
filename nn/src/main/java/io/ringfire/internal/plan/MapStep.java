package io.ringfire.internal.plan;

import io.ringfire.internal.common.DataType;
import java.util.List;

/**
 * Evaluates expressions at each point and stores them. At one point all loads come before all stores; no point reads
 * or writes what another point writes. A store may leave gaps in its slice, which keep their contents.
 *
 * @param arithmetic F32 or F64; only small steps use F64, unless the whole plan does
 */
public record MapStep(String label, Domain domain, DataType arithmetic, List<Store> stores) implements PointwiseStep {
    /** One result and where it goes. */
    public record Store(View target, Expr value) {}

    @Override
    public List<Expr> values() {
        return stores.stream().map(Store::value).toList();
    }

    @Override
    public List<Slice> writes() {
        return stores.stream().map(store -> store.target().slice()).toList();
    }
}
