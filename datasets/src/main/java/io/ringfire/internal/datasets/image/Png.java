package io.ringfire.internal.datasets.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.awt.image.Raster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import javax.imageio.ImageReader;
import javax.imageio.spi.ImageReaderSpi;

/** The chunks of a PNG file. */
final class Png extends Container {
    static final String SIGNATURE = "\u0089PNG\r\n\u001a\n";

    private static final ImageReaderSpi DECODER = builtIn("png");
    private static final int FRAMING_BYTES = 12;
    private static final int MAX_DEFLATE_RATIO = 1032;
    private static final int GREY = 0;
    private static final int PALETTE = 3;
    private static final int GREY_ALPHA = 4;

    private final byte[] palette = new byte[3 * 256];
    private final int depth;
    private final int colour;
    private long packedBytes;
    private boolean complete;

    /** Takes what there is of a file that is cut short; with headerOnly, verifies and keeps no samples. */
    Png(byte[] bytes, boolean headerOnly) throws IOException {
        ByteBuffer file = ByteBuffer.wrap(bytes);
        if (bytes.length < 26 || !startsWith(bytes, 12, "IHDR")) {
            throw new IOException("its header is truncated or missing");
        }
        width = file.getInt(16);
        height = file.getInt(20);
        depth = bytes[24];
        colour = bytes[25];
        essentials.write(bytes, 0, SIGNATURE.length());
        int at = SIGNATURE.length();
        while (!complete && bytes.length - at >= FRAMING_BYTES) {
            int length = file.getInt(at);
            if (length < 0 || length > bytes.length - at - FRAMING_BYTES) {
                break;
            }
            String type = new String(bytes, at + 4, 4, ISO_8859_1);
            int data = at + 8;
            switch (type) {
                case "eXIf" -> {
                    int prefix = length >= 6 && startsWith(bytes, data, Jpeg.EXIF) ? 6 : 0;
                    orientation.readExif(file.slice(data + prefix, length - prefix));
                }
                case "iTXt" -> {
                    if (startsWith(bytes, data, "XML:com.adobe.xmp\0")) {
                        orientation.readXmp(file.slice(data, length));
                    }
                }
                case "PLTE" -> System.arraycopy(bytes, data, palette, 0, Math.min(length, palette.length));
                case "IDAT" -> packedBytes += length;
                case "IEND" -> complete = true;
                default -> {}
            }
            if (!headerOnly) {
                CRC32 checksum = new CRC32();
                checksum.update(bytes, at + 4, length + 4);
                if ((int) checksum.getValue() != file.getInt(data + length)) {
                    throw new IOException("the chunk at byte " + at + " has a wrong checksum");
                }
                if (at == SIGNATURE.length()
                        || type.equals("IDAT")
                        || complete
                        || (type.equals("PLTE") && colour == PALETTE)) {
                    essentials.write(bytes, at, length + FRAMING_BYTES);
                }
            }
            at += length + FRAMING_BYTES;
        }
    }

    @Override
    boolean grey() {
        return colour == GREY || colour == GREY_ALPHA;
    }

    @Override
    boolean deep() {
        return grey() && depth == 16;
    }

    @Override
    ImageReaderSpi decoder() {
        return DECODER;
    }

    @Override
    Raster samples(ImageReader reader) throws IOException {
        if (!complete || (long) height * width * depth / 8 > packedBytes * MAX_DEFLATE_RATIO) {
            throw new IOException("it is truncated");
        }
        return reader.read(0).getRaster();
    }

    @Override
    void put(int[] samples, int at, Planes planes, int pixel) {
        if (colour == PALETTE) {
            int entry = 3 * samples[at];
            planes.set(pixel, palette[entry] & 255, palette[entry + 1] & 255, palette[entry + 2] & 255);
        } else if (deep()) {
            planes.setDeep(pixel, samples[at]);
        } else if (grey()) {
            int value = eightBits(samples[at]);
            planes.set(pixel, value, value, value);
        } else {
            planes.set(pixel, eightBits(samples[at]), eightBits(samples[at + 1]), eightBits(samples[at + 2]));
        }
    }

    private int eightBits(int sample) {
        return depth >= 8 ? sample >> (depth - 8) : sample * 255 / ((1 << depth) - 1);
    }
}
