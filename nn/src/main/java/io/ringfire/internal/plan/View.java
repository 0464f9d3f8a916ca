package io.ringfire.internal.plan;

import java.util.List;

/**
 * Maps each point of a domain to an element of a slice. The element's index is the sum of {@link Walk#offset} over the
 * axes; the channel axis has only a stride. Views express broadcasting, transposing, batch-norm groups and pooling
 * windows. Every point of the step's domain maps inside the slice.
 *
 * @param outer while a tensor of more than four axes is being planned, the strides of its first ones; empty in every step
 */
public record View(Slice slice, Walk n, Walk h, Walk w, long channelStride, List<Long> outer) {
    public View(Slice slice, Walk n, Walk h, Walk w, long channelStride) {
        this(slice, n, h, w, channelStride, List.of());
    }

    /** Moves by {@code stride} elements once in every {@code divisor} coordinates. */
    public record Walk(long stride, int divisor, int shift) {
        public static final Walk STILL = by(0);

        public static Walk by(long stride) {
            return new Walk(stride, 1, 0);
        }

        public long offset(int coordinate) {
            return (long) ((coordinate + shift) / divisor) * stride;
        }
    }

    /** A dense tensor, repeated along each axis on which it has size 1. */
    public static View dense(Slice slice, Domain shape) {
        return strided(
                slice,
                shape.n() == 1 ? 0 : (long) shape.h() * shape.w() * shape.c(),
                shape.h() == 1 ? 0 : (long) shape.w() * shape.c(),
                shape.w() == 1 ? 0 : shape.c(),
                shape.c() == 1 ? 0 : 1);
    }

    public static View strided(Slice slice, long n, long h, long w, long c) {
        return new View(slice, Walk.by(n), Walk.by(h), Walk.by(w), c);
    }

    /** One value for each channel. */
    public static View perChannel(Slice slice) {
        return strided(slice, 0, 0, 0, 1);
    }

    /** The same element at every point. */
    public static View scalar(Slice slice, long index) {
        return strided(slice.part(index, 1), 0, 0, 0, 0);
    }

    public long index(int row, int y, int x, int channel) {
        return n.offset(row) + h.offset(y) + w.offset(x) + channel * channelStride;
    }
}
