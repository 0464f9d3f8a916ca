package io.ringfire.internal.planner.emit;

import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.plan.Axis;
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

    /** A dense tensor from a position of one axis on. */
    public static View from(Slice slice, Domain whole, Axis axis, int position) {
        long offset = position
                * switch (axis) {
                    case N -> (long) whole.h() * whole.w() * whole.c();
                    case H -> (long) whole.w() * whole.c();
                    case W -> (long) whole.c();
                    case C -> 1L;
                };
        return View.dense(slice.part(offset, slice.elements() - offset), whole);
    }

    /** Rows of that shape in PyTorch's order, {@code rowStride} apart. */
    public static View channelsFirst(Slice slice, Shape shape, int rowStride) {
        return View.strided(slice, rowStride, shape.width(), 1, (long) shape.height() * shape.width());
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
            emit.map(withChannels(domain, domain.c() - channels), from(slice, domain, Axis.C, channels), Expr.ZERO);
        }
        return slice;
    }

    /** A new activation from an expression that may be evaluated only in the first channels. */
    public static Slice filled(Emitter emit, Domain domain, int channels, Expr value) {
        Slice slice = zeroPadded(emit, domain, channels);
        emit.map(withChannels(domain, channels), View.dense(slice, domain), value);
        return slice;
    }

    /** A value as a dense activation that may have more or fewer padding channels. */
    public static Slice repadded(Emitter emit, Value value, int channels, Domain target) {
        return target.equals(value.domain()) ? emit.store(value) : filled(emit, target, channels, value.expr());
    }

    /** An expression, made zero in the padding channels. */
    public static Expr withoutPadding(Expr value, int channels, Domain domain) {
        return channels == domain.c() ? value : value.where(Expr.index(Axis.C).less(Expr.of(channels)));
    }
}
