package io.ringfire.internal.datasets.image;

import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.ImageMarks;
import java.awt.image.BufferedImage;
import java.awt.image.Raster;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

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

    /** A mask's own numbers. Refuses colours outside a palette, and JPEG, whose compression invents levels. */
    public static Levels levels(String place, byte[] bytes) {
        Container image = open(place, bytes, false);
        if (image instanceof Jpeg) {
            throw new DataException(place + " is a JPEG, whose compression changes a mask's levels; save masks as PNG");
        }
        Raster raster = samples(place, image);
        int bands = raster.getNumBands();
        int[] row = new int[image.width * bands];
        int[] levels = new int[image.height * image.width];
        for (int y = 0; y < image.height; y++) {
            raster.getPixels(0, y, image.width, 1, row);
            for (int x = 0, at = 0; x < image.width; x++, at += bands) {
                if (bands >= 3 && (row[at] != row[at + 1] || row[at] != row[at + 2])) {
                    throw new DataException(place + " is in colour; save masks as grey levels, or with a palette");
                }
                levels[image.orientation.pixel(y, x, image.height, image.width)] = row[at];
            }
        }
        return new Levels(image.size().height(), image.size().width(), levels);
    }

    /** Encodes in memory, with no cache file. */
    public static byte[] png(BufferedImage image) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (ImageOutputStream out = new MemoryCacheImageOutputStream(file)) {
            ImageIO.write(image, "png", out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return file.toByteArray();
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
