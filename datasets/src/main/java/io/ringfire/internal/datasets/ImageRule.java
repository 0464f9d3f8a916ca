package io.ringfire.internal.datasets;

import java.io.Serializable;

/** How a source's images became a column's values. A model keeps it, to read more of that source in the same way. */
public record ImageRule(Resize resize, PixelOrder pixelOrder) implements Serializable {
    /** For values that were taken as they came. */
    public static final ImageRule AS_IS = new ImageRule(Resize.NONE, PixelOrder.CHW);
}
