package io.ringfire.internal.datasets.image;

import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.ImageMarks;
import java.awt.image.Raster;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Objects;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/**
 * Decodes images to the values of Pillow's {@code ImageOps.exif_transpose(image).convert("RGB")}, or {@code "L"}. So colour
 * profiles, gamma and alpha are ignored, and 16-bit samples keep their high byte. Unlike Pillow, it keeps all of 16-bit grey:
 * see {@link Planes#floats}. Each {@code place} names the file or row, for messages.
 */
public final class Images {
    /** The most scans of a progressive JPEG, each of which passes over the whole image. Encoders write about ten. */
    public static final int MAX_JPEG_SCANS = 100;

    private Images() {}

    /** Whether bytes start as an image file does. Raw pixels may too, by chance. */
    public static boolean isEncoded(byte[] bytes) {
        return ImageMarks.formatOf(bytes).isPresent();
    }

    /** The size that {@link #decode} would give, from the headers alone. */
    public static ImageSize size(String place, byte[] bytes) {
        Container image = open(place, bytes, true);
        return image.size();
    }

    /** Refuses an image that is truncated or damaged, or that declares over {@link Planes#MAX_PIXELS}. */
    public static Planes decode(String place, byte[] bytes, Channels channels) {
        Container image = open(place, bytes, false);
        Raster raster = samples(place, image);
        ImageSize size = image.size();
        Planes planes = Planes.blank(channels, size.height(), size.width());
        if (size.deep()) {
            planes.keepDepth();
        }
        int bands = raster.getNumBands();
        int[] row = new int[image.width * bands];
        for (int y = 0; y < image.height; y++) {
            raster.getPixels(0, y, image.width, 1, row);
            for (int x = 0; x < image.width; x++) {
                image.put(row, x * bands, planes, image.orientation.pixel(y, x, image.height, image.width));
            }
        }
        return planes;
    }

    private static Container open(String place, byte[] bytes, boolean headerOnly) {
        String format = ImageMarks.formatOf(bytes)
                .orElseThrow(() -> new DataException(
                        "cannot decode %s: its %s bytes are not PNG, JPEG, BMP, GIF, TIFF or WebP; convert it or leave it out"
                                .formatted(place, bytes.length)));
        try {
            Container image = switch (format) {
                case "png" -> new Png(bytes, headerOnly);
                case "jpeg" -> new Jpeg(bytes, headerOnly);
                default -> new ImageIoFile(format, bytes);
            };
            Planes.pixels(place, image.height, image.width);
            return image;
        } catch (IOException e) {
            throw undecodable(place, e);
        }
    }

    private static Raster samples(String place, Container image) {
        try (ImageInputStream in =
                new MemoryCacheImageInputStream(new ByteArrayInputStream(image.essentials.toByteArray()))) {
            ImageReader reader = image.decoder().createReaderInstance();
            try {
                reader.setInput(in, true, true);
                return image.samples(reader);
            } finally {
                reader.dispose();
            }
        } catch (IOException | RuntimeException e) {
            // The JDK's PNG decoder wraps even this, which says nothing about the image.
            if (e.getCause() instanceof OutOfMemoryError error) {
                throw error;
            }
            throw undecodable(place, e);
        }
    }

    private static DataException undecodable(String place, Exception cause) {
        return new DataException(
                "cannot decode %s: %s; restore it or leave it out"
                        .formatted(place, Objects.toString(cause.getMessage(), cause.toString())),
                cause);
    }
}
