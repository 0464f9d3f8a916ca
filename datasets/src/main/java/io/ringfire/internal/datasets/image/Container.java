package io.ringfire.internal.datasets.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.awt.image.Raster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import javax.imageio.ImageReader;
import javax.imageio.spi.IIORegistry;
import javax.imageio.spi.ImageReaderSpi;

/**
 * An image file split into its segments or chunks. The JDK's decoder gets only those that hold pixel data. So it
 * applies no gamma or colour profile, and bad metadata cannot make it fail.
 */
abstract sealed class Container permits Png, Jpeg, ImageIoFile {
    final Orientation orientation = new Orientation();
    final ByteArrayOutputStream essentials = new ByteArrayOutputStream();
    int height;
    int width;

    abstract boolean grey();

    /** Whether it is grey with 16 bits. */
    boolean deep() {
        return false;
    }

    ImageSize size() {
        ImageSize upright = orientation.upright(height, width, grey());
        return new ImageSize(upright.height(), upright.width(), grey(), deep());
    }

    /** Checks that the file is whole, and decodes {@link #essentials}. */
    abstract Raster samples(ImageReader reader) throws IOException;

    abstract ImageReaderSpi decoder();

    /** Converts the samples of one pixel, which start at an index. */
    abstract void put(int[] samples, int at, Planes planes, int pixel);

    static boolean startsWith(byte[] bytes, int at, String prefix) {
        return bytes.length - at >= prefix.length()
                && new String(bytes, at, prefix.length(), ISO_8859_1).equals(prefix);
    }

    /** The JDK's own decoder, whichever plugins are on the class path and however they are ranked. */
    static ImageReaderSpi builtIn(String format) {
        Iterator<ImageReaderSpi> all =
                IIORegistry.getDefaultInstance().getServiceProviders(ImageReaderSpi.class, false);
        while (all.hasNext()) {
            ImageReaderSpi provider = all.next();
            if (provider.getClass().getModule().equals(ImageReader.class.getModule())
                    && List.of(provider.getFormatNames()).contains(format)) {
                return provider;
            }
        }
        throw new IllegalStateException("the JDK's " + format + " decoder has been removed from ImageIO's registry");
    }
}
