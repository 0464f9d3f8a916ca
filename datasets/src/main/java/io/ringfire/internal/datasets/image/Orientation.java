package io.ringfire.internal.datasets.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The EXIF orientation of an image, 1 to 8. As in Pillow, XMP is used if there is no EXIF value, and damaged metadata
 * means upright.
 */
final class Orientation {
    private static final int TAG = 0x0112;
    private static final int SHORT = 3;
    private static final int LONG = 4;
    private static final int ENTRY_BYTES = 12;
    private static final Pattern XMP = Pattern.compile("tiff:Orientation(?:=\"|>)([0-9])");

    private int exif = -1;
    private int xmp = 1;

    /** Looks in the first directory of a TIFF structure. */
    void readExif(ByteBuffer tiff) {
        if (exif >= 0 || tiff.limit() < 8) {
            return;
        }
        tiff.order(tiff.get(0) == 'I' ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        int directory = tiff.getInt(4);
        if (tiff.getShort(2) != 42 || directory < 0 || directory > tiff.limit() - 2) {
            return;
        }
        int entries = Math.min(tiff.getChar(directory), (tiff.limit() - directory - 2) / ENTRY_BYTES);
        for (int i = 0; i < entries; i++) {
            int at = directory + 2 + i * ENTRY_BYTES;
            int type = tiff.getChar(at + 2);
            if (tiff.getChar(at) == TAG && (type == SHORT || type == LONG)) {
                exif = type == SHORT ? tiff.getChar(at + 8) : tiff.getInt(at + 8);
            }
        }
    }

    void readXmp(ByteBuffer text) {
        Matcher found = XMP.matcher(ISO_8859_1.decode(text));
        if (found.find()) {
            xmp = Integer.parseInt(found.group(1));
        }
    }

    private int value() {
        return exif >= 0 ? exif : xmp;
    }

    ImageSize upright(int height, int width, boolean grey) {
        return value() >= 5 && value() <= 8 ? new ImageSize(width, height, grey) : new ImageSize(height, width, grey);
    }

    /** Where a pixel of the stored image, of this size, lies in the upright one. */
    int pixel(int y, int x, int height, int width) {
        return switch (value()) {
            case 2 -> y * width + width - 1 - x;
            case 3 -> (height - 1 - y) * width + width - 1 - x;
            case 4 -> (height - 1 - y) * width + x;
            case 5 -> x * height + y;
            case 6 -> x * height + height - 1 - y;
            case 7 -> (width - 1 - x) * height + height - 1 - y;
            case 8 -> (width - 1 - x) * height + y;
            default -> y * width + x;
        };
    }
}
