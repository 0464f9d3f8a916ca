package io.ringfire.internal.scoring;

import io.ringfire.internal.data.FeatureCodec;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts an image's centre out as validation does on the device, and as torchvision's {@code CenterCrop} does. */
public final class CentreCrop {
    private CentreCrop() {}

    /** Appends a value in the shape {@code wanted}, having packed it in the codec's, which may be larger. */
    static void pack(FeatureCodec codec, @Nullable Object value, Shape wanted, ByteBuffer target) {
        if (codec.shape().equals(wanted)) {
            codec.pack(value, target);
        } else {
            byte[] image = new byte[codec.shape().elements() * codec.type().bytes()];
            codec.pack(value, ByteBuffer.wrap(image));
            target.put(cut(image, codec.shape(), wanted));
        }
    }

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
