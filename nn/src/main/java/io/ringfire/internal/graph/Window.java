package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.io.Serializable;

/** How a kernel slides along one axis. It reads {@code size} points, which lie {@code dilation} apart. */
public record Window(
        int size,
        int stride,
        int padding,
        @MayBeAbsent(otherwise = "1") int dilation) implements Serializable {
    public static final Window POINT = new Window(1, 1, 0);

    public Window {
        require(
                size >= 1 && stride >= 1 && padding >= 0,
                "a window needs a size and a stride of 1 or more and no negative padding, not size %d, stride %d, padding %d",
                size,
                stride,
                padding);
        require(dilation >= 1, "a window needs a dilation of 1 or more, not %d", dilation);
    }

    public Window(int size, int stride, int padding) {
        this(size, stride, padding, 1);
    }

    /** The length from the first tap to the last. */
    public long span() {
        return (size - 1L) * dilation + 1;
    }

    /** The number of positions over an axis of that length. */
    public int positions(int length) {
        long padded = length + 2L * padding;
        require(padded >= span(), "a window of %d does not fit an axis of %d with padding %d", span(), length, padding);
        return (int) Math.min(Integer.MAX_VALUE, (padded - span()) / stride + 1);
    }

    /** Whether the windows cover such an axis exactly once. */
    public boolean tiles(int length) {
        return size == stride && span() == size && padding == 0 && length % size == 0;
    }
}
