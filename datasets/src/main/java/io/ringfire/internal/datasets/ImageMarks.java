package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Tells image formats by their first bytes. */
public final class ImageMarks {
    /** BMP's mark is two letters, so the length of its header is checked too. */
    private static final Map<String, Pattern> MARKS = Map.of(
            "png", Pattern.compile("\u0089PNG\r\n\u001a\n"),
            "jpeg", Pattern.compile("\377\330\377"),
            "gif", Pattern.compile("GIF8[79]a"),
            "tiff", Pattern.compile("II\\*\0|MM\0\\*"),
            "webp", Pattern.compile("(?s)RIFF.{4}WEBP"),
            "bmp", Pattern.compile("(?s)BM.{10}\0\0[\14(48@l|]\0\0\0"));

    private static final int LONGEST = 18;

    private ImageMarks() {}

    /** ImageIO's name for the format. Raw pixels may match by chance: a JPEG's mark is only three bytes. */
    public static Optional<String> formatOf(byte[] bytes) {
        String start = new String(bytes, 0, Math.min(LONGEST, bytes.length), ISO_8859_1);
        return MARKS.keySet().stream()
                .filter(format ->
                        requireNonNull(MARKS.get(format)).matcher(start).lookingAt())
                .findFirst();
    }
}
