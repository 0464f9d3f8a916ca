package io.ringfire.internal.scoring;

import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;

/** Cuts an image's centre out as validation does on the device, and as torchvision's {@code CenterCrop} does. */
public final class CentreCrop {
    private CentreCrop() {}

    /** The values may be of any type. */
    public static byte[] cut(byte[] image, Shape whole, Shape wanted) {
        if (whole.equals(wanted)) {
            return image;
        }
        int size = image.length / whole.elements();
        ByteBuffer target = ByteBuffer.allocate(wanted.elements() * size);
        int top = (int) Math.rint((whole.height() - wanted.height()) / 2.0);
        int left = (int) Math.rint((whole.width() - wanted.width()) / 2.0);
        for (int channel = 0; channel < wanted.channels(); channel++) {
            for (int y = top; y < top + wanted.height(); y++) {
                target.put(
                        image, ((channel * whole.height() + y) * whole.width() + left) * size, wanted.width() * size);
            }
        }
        return target.array();
    }
}
