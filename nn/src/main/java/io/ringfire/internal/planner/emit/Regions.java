package io.ringfire.internal.planner.emit;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;

/** Builds views and masks for parts of channels-last tensors, and for their padding channels. */
public final class Regions {
    private Regions() {}

    public static Domain withChannels(Domain domain, int channels) {
        return new Domain(domain.n(), domain.h(), domain.w(), channels);
    }

    /** A dense tensor with each position repeated, to fill a domain that is that many times as high and as wide. */
    public static Expr repeated(Slice slice, Domain shape, int down, int across) {
        View dense = View.dense(slice, shape);
        return Expr.load(new View(
                slice,
                dense.n(),
                new View.Walk(dense.h().stride(), down, 0),
                new View.Walk(dense.w().stride(), across, 0),
                dense.channelStride()));
    }

    /** A new activation whose channels from {@code channels} up are already zero. */
    public static Slice zeroPadded(Emitter emit, Domain domain, int channels) {
        Slice slice = emit.activation(domain);
        if (channels < domain.c()) {
            emit.map(withChannels(domain, domain.c() - channels), View.dense(slice.from(channels), domain), Expr.ZERO);
        }
        return slice;
    }

    /** A new activation from an expression that may be evaluated only in the first channels. */
    private static Slice filled(Emitter emit, Domain domain, int channels, Expr value) {
        Slice slice = zeroPadded(emit, domain, channels);
        emit.map(withChannels(domain, channels), View.dense(slice, domain), value);
        return slice;
    }

    /** A value as a dense activation that may have more or fewer padding channels. */
    public static Slice repadded(Emitter emit, Value value, int channels, Domain target) {
        return target.equals(value.domain()) ? emit.activation(value) : filled(emit, target, channels, value.expr());
    }
}
