package io.ringfire.internal.datasets.image;

import io.ringfire.internal.datasets.DataException;
import java.awt.image.Raster;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/**
 * Decodes PNG and JPEG to the values of Pillow's {@code ImageOps.exif_transpose(image).convert("RGB")}, or {@code "L"}.
 * So colour profiles, gamma and alpha are ignored; 16-bit samples keep their high byte; and 16-bit grey without alpha is
 * clipped at 255, not scaled. Each {@code place} names the file or row, for messages.
 */
public final class Images {
    /** The most scans of a progressive JPEG, each of which passes over the whole image. Encoders write about ten. */
    public static final int MAX_JPEG_SCANS = 100;

    private static final Map<String, String> OTHER_FORMATS =
            Map.of("GIF8", "GIF", "BM", "BMP", "II*\0", "TIFF", "MM\0*", "TIFF", "RIFF", "WebP");

    private Images() {}

    /** Whether bytes start as a PNG or a JPEG does. Raw pixels may too, by chance: a JPEG's mark is only three bytes. */
    public static boolean isEncoded(byte[] bytes) {
        return Container.startsWith(bytes, 0, Png.SIGNATURE) || Container.startsWith(bytes, 0, Jpeg.SIGNATURE);
    }

    /** The size that {@link #decode} would give, from the headers alone. */
    public static ImageSize size(String place, byte[] bytes) {
        Container image = open(place, bytes, true);
        return image.orientation.upright(image.height, image.width, image.grey());
    }

    /** Refuses an image that is truncated or damaged, or that declares over {@link Planes#MAX_PIXELS}. */
    public static Planes decode(String place, byte[] bytes, Channels channels) {
        Container image = open(place, bytes, false);
        Raster raster = samples(place, image);
        ImageSize size = image.orientation.upright(image.height, image.width, image.grey());
        Planes planes = Planes.blank(channels, size.height(), size.width());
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
        if (!isEncoded(bytes)) {
            String hint = OTHER_FORMATS.entrySet().stream()
                    .filter(format -> Container.startsWith(bytes, 0, format.getKey()))
                    .map(format -> " and start like " + format.getValue())
                    .collect(Collectors.joining());
            throw new DataException("cannot decode %s: its %s bytes are not PNG or JPEG%s; convert it or leave it out"
                    .formatted(place, bytes.length, hint));
        }
        try {
            Container image = Container.startsWith(bytes, 0, Png.SIGNATURE)
                    ? new Png(bytes, headerOnly)
                    : new Jpeg(bytes, headerOnly);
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
