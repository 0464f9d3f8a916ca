package io.ringfire.internal.datasets.image;

import java.awt.image.Raster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import javax.imageio.ImageReader;
import javax.imageio.spi.ImageReaderSpi;

/** The segments of a JPEG file, and libjpeg's rules and arithmetic for its colours. */
final class Jpeg extends Container {
    static final String EXIF = "Exif\0\0";

    private static final ImageReaderSpi DECODER = builtIn("jpeg");
    private static final int BASELINE = 0xc0;
    private static final int PROGRESSIVE = 0xc2;
    private static final int HUFFMAN_TABLES = 0xc4;
    private static final int LAST_FRAME_TYPE = 0xcf;
    private static final int FIRST_RESTART = 0xd0;
    private static final int LAST_RESTART = 0xd7;
    private static final int END = 0xd9;
    private static final int SCAN = 0xda;
    private static final int APP0 = 0xe0;
    private static final int APP1 = 0xe1;
    private static final int APP14 = 0xee;

    /** A block of 64 samples takes at least a bit, and subsampling stretches the densest component four times at most. */
    private static final int MAX_PIXELS_PER_BYTE = 8 * 64 * 4;

    private int components;
    private int scans;
    private int adobeTransform = -1;
    private boolean jfif;
    private boolean namedRgb;
    private boolean progressive;
    private boolean complete;

    /** Takes what there is of a file that is cut short; with headerOnly, stops at the first scan. */
    Jpeg(byte[] bytes, boolean headerOnly) throws IOException {
        ByteBuffer file = ByteBuffer.wrap(bytes);
        essentials.write(bytes, 0, 2);
        int at = nextMarker(bytes, 2);
        while (at < bytes.length) {
            int marker = bytes[at + 1] & 255;
            if (marker == END) {
                essentials.write(bytes, at, 2);
                complete = true;
                break;
            }
            int length = bytes.length - at < 4 ? 0 : file.getChar(at + 2);
            if (length < 2 || length > bytes.length - at - 2 || (headerOnly && marker == SCAN)) {
                break;
            }
            int next = nextMarker(bytes, at + 2 + length);
            if (marker >= APP0) {
                if (scans == 0) {
                    metadata(marker, Arrays.copyOfRange(bytes, at + 4, at + 2 + length));
                }
            } else if (marker == SCAN) {
                scans++;
                writeScan(bytes, at, 2 + length, next);
            } else {
                if (marker >= BASELINE && marker <= LAST_FRAME_TYPE && marker != HUFFMAN_TABLES) {
                    frame(marker, file.slice(at + 4, length - 2));
                }
                essentials.write(bytes, at, 2 + length);
            }
            at = next;
        }
        if (!complete && !progressive && scans == 1 && at == bytes.length) {
            // Only the end marker may be missing. If coded data is too, libjpeg says so.
            essentials.writeBytes(new byte[] {-1, (byte) END});
            complete = true;
        }
        if (components == 0) {
            throw new IOException("its header is truncated or missing");
        }
    }

    /**
     * A sequential scan has no use for the last three bytes of its header, and some phones leave them zero. libjpeg would
     * warn of that, and it reports only its first warning, which would then hide real damage.
     */
    private void writeScan(byte[] bytes, int at, int headerBytes, int end) {
        essentials.write(bytes, at, headerBytes - 3);
        essentials.writeBytes(
                progressive
                        ? Arrays.copyOfRange(bytes, at + headerBytes - 3, at + headerBytes)
                        : new byte[] {0, 63, 0});
        essentials.write(bytes, at + headerBytes, end - at - headerBytes);
    }

    /** Passes over coded data, with its stuffed zeros and restart markers, and over padding. */
    private static int nextMarker(byte[] bytes, int from) {
        for (int at = from; at < bytes.length - 1; at++) {
            if (bytes[at] == -1) {
                int code = bytes[at + 1] & 255;
                if (code != 0 && code != 255 && (code < FIRST_RESTART || code > LAST_RESTART)) {
                    return at;
                }
            }
        }
        return bytes.length;
    }

    private void metadata(int marker, byte[] data) {
        if (marker == APP0 && startsWith(data, 0, "JFIF\0")) {
            jfif = true;
        } else if (marker == APP1 && startsWith(data, 0, EXIF)) {
            orientation.readExif(ByteBuffer.wrap(data).slice(EXIF.length(), data.length - EXIF.length()));
        } else if (marker == APP1 && startsWith(data, 0, "http://ns.adobe.com/xap/1.0/\0")) {
            orientation.readXmp(ByteBuffer.wrap(data));
        } else if (marker == APP14 && data.length >= 12 && startsWith(data, 0, "Adobe")) {
            adobeTransform = data[11] & 255;
        }
    }

    private void frame(int marker, ByteBuffer header) throws IOException {
        if (marker > PROGRESSIVE) {
            throw new IOException("lossless, hierarchical and arithmetic-coded JPEG are not supported");
        }
        if (components != 0 || header.limit() < 6 || header.limit() != 6 + 3 * header.get(5)) {
            throw new IOException("its frame header is damaged");
        }
        progressive = marker == PROGRESSIVE;
        height = header.getChar(1);
        width = header.getChar(3);
        components = header.get(5);
        if (header.get(0) != 8 || !Set.of(1, 3, 4).contains(components)) {
            throw new IOException(
                    "JPEG with %s components of %s bits is not supported".formatted(components, header.get(0)));
        }
        namedRgb = components == 3 && header.get(6) == 'R' && header.get(9) == 'G' && header.get(12) == 'B';
    }

    @Override
    boolean grey() {
        return components == 1;
    }

    @Override
    ImageReaderSpi decoder() {
        return DECODER;
    }

    @Override
    Raster samples(ImageReader reader) throws IOException {
        if (!complete || (long) height * width > (long) essentials.size() * MAX_PIXELS_PER_BYTE) {
            throw new IOException("it is truncated");
        }
        if (scans > Images.MAX_JPEG_SCANS) {
            throw new IOException("it has %s scans, over the limit of %s".formatted(scans, Images.MAX_JPEG_SCANS));
        }
        // libjpeg paints over what it cannot decode, and only warns. Padding after a whole scan loses nothing.
        List<String> warnings = new ArrayList<>();
        reader.addIIOReadWarningListener((source, warning) -> {
            if (!warning.matches(".*extraneous bytes before marker 0x(?!d[0-7]).*")) {
                warnings.add(warning);
            }
        });
        Raster raster = reader.readRaster(0, null);
        if (!warnings.isEmpty()) {
            throw new IOException(warnings.get(0));
        }
        return raster;
    }

    private boolean lumaAndChroma() {
        return components == 4 ? adobeTransform > 0 : jfif || (adobeTransform >= 0 ? adobeTransform != 0 : !namedRgb);
    }

    @Override
    void put(int[] samples, int at, Planes planes, int pixel) {
        int red = samples[at];
        if (components == 1) {
            planes.set(pixel, red, red, red);
            return;
        }
        int green = samples[at + 1];
        int blue = samples[at + 2];
        boolean transformed = lumaAndChroma();
        if (transformed) {
            int luma = samples[at];
            int cb = samples[at + 1] - 128;
            int cr = samples[at + 2] - 128;
            red = clamp(luma + ((91881 * cr + 0x8000) >> 16));
            green = clamp(luma + ((-22554 * cb - 46802 * cr + 0x8000) >> 16));
            blue = clamp(luma + ((116130 * cb + 0x8000) >> 16));
        }
        if (components == 4) {
            // Adobe stores inks inverted, and YCCK inverts the first three again.
            int flip = transformed ? 0 : 255;
            int white = samples[at + 3];
            planes.set(pixel, underInk(red ^ flip, white), underInk(green ^ flip, white), underInk(blue ^ flip, white));
        } else {
            planes.set(pixel, red, green, blue);
        }
    }

    private static int underInk(int ink, int white) {
        return white - (ink * white + 127) / 255;
    }

    private static int clamp(int value) {
        return Math.max(0, Math.min(255, value));
    }
}
