package io.ringfire.internal.datasets.image;

import java.awt.image.BufferedImage;
import java.util.Arrays;

/** A mask: a whole number for each pixel, which is a grey level or an index into a palette. */
public final class Levels {
    /** The largest that a PNG can hold. */
    public static final int MAX = 0xFFFF;

    private final int height;
    private final int width;
    private final int[] values;

    /** {@code values} go row by row, and are not copied. */
    public Levels(int height, int width, int[] values) {
        this.height = height;
        this.width = width;
        this.values = values;
    }

    /** The array itself. */
    public int[] values() {
        return values;
    }

    /** Each new pixel takes the one under its centre. */
    public Levels resize(int newHeight, int newWidth) {
        int[] resized = new int[newHeight * newWidth];
        Arrays.setAll(
                resized,
                i -> values[nearest(i / newWidth, newHeight, height) * width + nearest(i % newWidth, newWidth, width)]);
        return new Levels(newHeight, newWidth, resized);
    }

    private static int nearest(int position, int length, int before) {
        return (int) ((2L * position + 1) * before / (2L * length));
    }

    /** A grey PNG, of 16 bits only if a level needs them. */
    public byte[] png() {
        BufferedImage image = new BufferedImage(
                width,
                height,
                Arrays.stream(values).allMatch(level -> level <= 0xFF)
                        ? BufferedImage.TYPE_BYTE_GRAY
                        : BufferedImage.TYPE_USHORT_GRAY);
        image.getRaster().setPixels(0, 0, width, height, values);
        return Images.png(image);
    }
}
