package io.ringfire.internal.datasets.image;

import com.twelvemonkeys.imageio.plugins.webp.WebPImageReaderSpi;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import javax.imageio.ImageReader;
import javax.imageio.plugins.tiff.BaselineTIFFTagSet;
import javax.imageio.plugins.tiff.TIFFDirectory;
import javax.imageio.plugins.tiff.TIFFField;
import javax.imageio.spi.ImageReaderSpi;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/** A BMP, GIF, TIFF or WebP file, which ImageIO reads whole. Of several frames or pages it gives the first. */
final class ImageIoFile extends Container {
    private static final int FIRST_CHUNK = 12;

    private final ImageReaderSpi decoder;
    private ColorModel colours;

    ImageIoFile(String format, byte[] bytes) throws IOException {
        decoder = format.equals("webp") ? new WebPImageReaderSpi() : builtIn(format);
        essentials.writeBytes(bytes);
        ImageReader reader = decoder.createReaderInstance();
        try (ImageInputStream in = new MemoryCacheImageInputStream(new ByteArrayInputStream(bytes))) {
            reader.setInput(in, true, true);
            height = reader.getHeight(0);
            width = reader.getWidth(0);
            colours = reader.getImageTypes(0).next().getColorModel();
        } catch (RuntimeException e) {
            throw new IOException("its header is damaged, or of a kind that is not supported: " + e, e);
        } finally {
            reader.dispose();
        }
        int space = colours.getColorSpace().getType();
        if ((space != ColorSpace.TYPE_RGB && space != ColorSpace.TYPE_GRAY)
                || colours.getComponentSize(0) > 16
                || colours.getTransferType() == DataBuffer.TYPE_SHORT) {
            throw new IOException("only grey and RGB with unsigned samples of up to 16 bits are supported in "
                    + format.toUpperCase(Locale.ROOT));
        }
        if (format.equals("tiff")) {
            orientation.readExif(ByteBuffer.wrap(bytes));
        } else if (format.equals("webp")) {
            readWebpExif(bytes);
        }
    }

    private void readWebpExif(byte[] bytes) {
        ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = FIRST_CHUNK, length; at + 8 <= bytes.length; at += 8 + length + length % 2) {
            length = file.getInt(at + 4);
            if (length < 0 || length > bytes.length - at - 8) {
                return;
            }
            if (startsWith(bytes, at, "EXIF")) {
                int prefix = length >= 6 && startsWith(bytes, at + 8, Jpeg.EXIF) ? 6 : 0;
                orientation.readExif(file.slice(at + 8 + prefix, length - prefix));
            }
        }
    }

    @Override
    boolean grey() {
        return colours instanceof IndexColorModel palette
                ? IntStream.range(0, palette.getMapSize())
                        .allMatch(i ->
                                palette.getRed(i) == palette.getGreen(i) && palette.getRed(i) == palette.getBlue(i))
                : colours.getNumColorComponents() == 1;
    }

    @Override
    boolean deep() {
        return colours.getNumColorComponents() == 1 && colours.getComponentSize(0) == 16;
    }

    @Override
    ImageReaderSpi decoder() {
        return decoder;
    }

    @Override
    Raster samples(ImageReader reader) throws IOException {
        BufferedImage image = reader.read(0);
        colours = image.getColorModel();
        if (colours instanceof IndexColorModel
                && List.of(decoder.getFormatNames()).contains("tiff")) {
            colours = tiffPalette(TIFFDirectory.createFromMetadata(reader.getImageMetadata(0)), colours);
        }
        return image.getRaster();
    }

    /** ImageIO rounds a palette's 16-bit entries down, by one level too many where their low byte is 0. */
    private static ColorModel tiffPalette(TIFFDirectory tags, ColorModel read) {
        TIFFField map = tags.getTIFFField(BaselineTIFFTagSet.TAG_COLOR_MAP);
        if (map == null) {
            return read;
        }
        int size = map.getCount() / 3;
        byte[][] bands = new byte[3][size];
        IntStream.range(0, 3 * size).forEach(i -> bands[i / size][i % size] = (byte) (map.getAsInt(i) >> 8));
        return new IndexColorModel(read.getPixelSize(), size, bands[0], bands[1], bands[2]);
    }

    @Override
    void put(int[] samples, int at, Planes planes, int pixel) {
        if (colours instanceof IndexColorModel palette) {
            planes.set(pixel, palette.getRed(samples[at]), palette.getGreen(samples[at]), palette.getBlue(samples[at]));
        } else if (deep()) {
            planes.setDeep(pixel, samples[at]);
        } else {
            int step = colours.getNumColorComponents() == 1 ? 0 : 1;
            planes.set(
                    pixel, eightBits(samples, at, 0), eightBits(samples, at, step), eightBits(samples, at, 2 * step));
        }
    }

    private int eightBits(int[] samples, int at, int band) {
        int depth = colours.getComponentSize(band);
        return depth >= 8 ? samples[at + band] >> (depth - 8) : samples[at + band] * 255 / ((1 << depth) - 1);
    }
}
