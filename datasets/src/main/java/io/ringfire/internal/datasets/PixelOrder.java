package io.ringfire.internal.datasets;

import java.util.Locale;

/** How the values of an image that is not encoded are laid out. */
public enum PixelOrder {
    /** Channel, row, column: as in PyTorch and CIFAR. */
    CHW,
    /** Row, column, channel: as in NumPy, Pillow and TensorFlow. */
    HWC,
    /** Row, column, channel, with the channels reversed: as in OpenCV. */
    BGR,
    /** Nobody has said. */
    UNKNOWN;

    /** The name that params, flags and the manifest use. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
