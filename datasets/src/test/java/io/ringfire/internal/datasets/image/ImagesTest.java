package io.ringfire.internal.datasets.image;

import static io.ringfire.internal.datasets.Samples.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.datasets.Mutations;
import io.ringfire.internal.datasets.Samples;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImagesTest {
    private static BufferedImage noise(int type) {
        BufferedImage image = new BufferedImage(19, 10, type);
        Random random = new Random(type);
        for (int i = 0; i < 190; i++) {
            image.setRGB(i % 19, i / 19, random.nextInt());
        }
        return image;
    }

    private static byte[] encode(BufferedImage image, String format) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        assertThat(ImageIO.write(image, format, bytes)).isTrue();
        return bytes.toByteArray();
    }

    private static void assertColours(Planes planes, IntBinaryOperator rgbAt) {
        byte[] expected = new byte[3 * 190];
        for (int i = 0; i < expected.length; i++) {
            expected[i] = (byte) (rgbAt.applyAsInt(i % planes.width(), i % 190 / planes.width()) >> (16 - i / 190 * 8));
        }
        assertThat(planes.bytes()).isEqualTo(expected);
    }

    /** Makes a PNG's checksums right again, so that damage reaches the decoder. */
    private static byte[] resealed(byte[] png) {
        ByteBuffer file = ByteBuffer.wrap(png);
        int at = 8;
        while (at <= png.length - 12 && file.getInt(at) >= 0 && file.getInt(at) <= png.length - at - 12) {
            int length = file.getInt(at);
            CRC32 checksum = new CRC32();
            checksum.update(png, at + 4, length + 4);
            file.putInt(at + 8 + length, (int) checksum.getValue());
            at += length + 12;
        }
        return png;
    }

    private static byte[] turned(byte[] jpeg, int orientation) {
        byte[] exif = HexFormat.of()
                .parseHex("ffe100224578696600004d4d002a000000080001011200030000000100" + "0" + orientation
                        + "000000000000");
        return ByteBuffer.allocate(jpeg.length + exif.length)
                .put(jpeg, 0, 2)
                .put(exif)
                .put(jpeg, 2, jpeg.length - 2)
                .array();
    }

    @ParameterizedTest
    @ValueSource(
            ints = {
                BufferedImage.TYPE_INT_RGB,
                BufferedImage.TYPE_INT_ARGB,
                BufferedImage.TYPE_BYTE_INDEXED,
                BufferedImage.TYPE_BYTE_BINARY
            })
    void pngKeepsItsColoursAndSurvivesMutations(int type) throws IOException {
        BufferedImage image = noise(type);
        byte[] png = encode(image, "png");
        assertColours(Images.decode("a", png, Channels.RGB), image::getRGB);
        Mutations.check(png, 1000, bytes -> Images.decode("a", resealed(bytes), Channels.RGB));
    }

    @Test
    void greyGetsNoGamma() throws IOException {
        BufferedImage image = noise(BufferedImage.TYPE_BYTE_GRAY);
        assertColours(
                Images.decode("a", encode(image, "png"), Channels.RGB),
                (x, y) -> image.getRaster().getSample(x, y, 0) * 0x010101);
        assertThat(Images.size("a", encode(image, "jpeg"))).isEqualTo(new ImageSize(10, 19, true));
    }

    @Test
    void jpegIsTurnedUprightOnManyThreadsAndSurvivesMutations() throws IOException {
        byte[] jpeg = encode(noise(BufferedImage.TYPE_INT_RGB), "jpeg");
        BufferedImage image = ImageIO.read(new ByteArrayInputStream(jpeg));
        IntStream.range(0, 50)
                .parallel()
                .forEach(i -> assertColours(Images.decode("a", jpeg, Channels.RGB), image::getRGB));
        assertColours(Images.decode("a", turned(jpeg, 6), Channels.RGB), (x, y) -> image.getRGB(y, 9 - x));
        assertThat(Images.size("a", Arrays.copyOf(turned(jpeg, 6), 300))).isEqualTo(new ImageSize(19, 10, false));
        Mutations.check(turned(jpeg, 6), 3000, bytes -> Images.decode("a", bytes, Channels.RGB));
    }

    @ParameterizedTest
    @ValueSource(strings = {"png", "jpeg"})
    void everyTruncationIsRefused(String format) throws IOException {
        byte[] bytes = encode(noise(BufferedImage.TYPE_INT_RGB), format);
        assertThat(Images.isEncoded(bytes)).isTrue();
        // A JPEG that lacks only its end marker has all its pixels.
        for (int length = 0; length < bytes.length - (format.equals("jpeg") ? 2 : 0); length++) {
            byte[] cut = Arrays.copyOf(bytes, length);
            assertRefused(() -> Images.decode("row 7", cut, Channels.RGB), "row 7");
        }
        byte[] holed = Arrays.copyOf(bytes, bytes.length - 40);
        System.arraycopy(bytes, bytes.length - 2, holed, holed.length - 2, 2);
        assertRefused(() -> Images.decode("row 7", holed, Channels.RGB), "row 7");
    }

    @ParameterizedTest
    @CsvSource({"bmp, 1", "bmp, 13", "gif, 13", "tiff, 1", "tiff, 2", "tiff, 13"})
    void otherFormatsKeepTheirColoursAndSurviveMutations(String format, int type) throws IOException {
        BufferedImage image = noise(type);
        byte[] file = encode(image, format);
        assertColours(Images.decode("a", file, Channels.RGB), image::getRGB);
        assertRefused(() -> Images.decode("row 7", Arrays.copyOf(file, file.length - 60), Channels.RGB), "row 7");
        // Of a small image, so that most mutations fall in the header.
        Mutations.check(encode(image.getSubimage(0, 0, 4, 4), format), 200, bytes -> Images.size("a", bytes));
    }

    @Test
    void aJpegThatOnlyDrawsAWarningHasTheSamePixelsButDamageBehindItIsRefused() throws IOException {
        byte[] jpeg = encode(noise(BufferedImage.TYPE_INT_RGB), "jpeg");
        byte[] want = Images.decode("a", jpeg, Channels.RGB).bytes();
        int scan = new String(jpeg, ISO_8859_1).indexOf("\377\332");
        int data = scan + 2 + ByteBuffer.wrap(jpeg).getShort(scan + 2);
        Arrays.fill(jpeg, data - 3, data, (byte) 0);
        assertThat(Images.decode("a", jpeg, Channels.RGB).bytes()).isEqualTo(want);
        assertThat(Images.decode("a", Arrays.copyOf(jpeg, jpeg.length - 2), Channels.RGB)
                        .bytes())
                .isEqualTo(want);
        assertRefused(() -> Images.decode("a", Arrays.copyOf(jpeg, jpeg.length - 40), Channels.RGB), "premature end");
    }

    @ParameterizedTest
    @ValueSource(strings = {"png", "tiff"})
    void sixteenBitGreyKeepsEveryBitAlsoWhenResized(String format) throws IOException {
        BufferedImage image = new BufferedImage(4, 1, BufferedImage.TYPE_USHORT_GRAY);
        image.getRaster().setSamples(0, 0, 4, 1, 0, new int[] {0, 70, 0, 65535});
        byte[] file = encode(image, format);
        assertThat(Images.size("a", file)).isEqualTo(new ImageSize(1, 4, true, true));
        Planes planes = Images.decode("a", file, Channels.GREY);
        assertThat(planes.bytes()).containsExactly(0, 0, 0, -1);
        assertThat(floats(planes)).containsExactly(0, 70 / 257f, 0, 255);
        assertThat(floats(planes.resize(1, 2)))
                .containsExactly(new float[] {30 / 257f, (10 + 65535 * 3 / 7f) / 257}, within(1e-3f));
    }

    private static float[] floats(Planes planes) {
        float[] values = new float[planes.bytes().length];
        ByteBuffer.wrap(planes.floats())
                .order(ByteOrder.LITTLE_ENDIAN)
                .asFloatBuffer()
                .get(values);
        return values;
    }

    @Test
    void sizesAreCheckedBeforeDecoding() throws IOException {
        byte[] png = encode(noise(BufferedImage.TYPE_INT_RGB), "png");
        ByteBuffer.wrap(png).putInt(16, 60000).putInt(20, 60000);
        assertRefused(() -> Images.decode("a", resealed(png), Channels.RGB), "60000 high", "limit");
        ByteBuffer.wrap(png).putInt(16, 8000).putInt(20, 8000);
        assertRefused(() -> Images.decode("a", resealed(png), Channels.RGB), "truncated");
        assertRefused(() -> Images.size("a", "BMI,age,label and more text".getBytes(UTF_8)), "not PNG, JPEG, BMP");
    }

    @Test
    void interleavedBytesBecomePlanes() {
        byte[] bytes = {10, 20, 30, 40, 50, 60, 70, 80};
        assertThat(Planes.fromInterleaved("a", bytes, Planes.Order.BGRA, 1, 2, Channels.RGB)
                        .bytes())
                .containsExactly(30, 70, 20, 60, 10, 50);
        assertThat(Planes.fromInterleaved("a", bytes, Planes.Order.RGBA, 1, 2, Channels.GREY)
                        .bytes())
                .containsExactly(18, 58);
        assertThat(Planes.fromInterleaved("a", bytes, Planes.Order.GREY, 4, 2, Channels.GREY)
                        .bytes())
                .isEqualTo(bytes);
        assertRefused(
                () -> Planes.fromInterleaved("row 3", bytes, Planes.Order.BGR, 1, 2, Channels.RGB),
                "row 3 has 8 bytes",
                "need 6");
    }

    @Test
    void resizingIsAntialiasedAndCropsRoundToEven() {
        Planes line = Planes.of("a", new byte[] {0, 70, 0, 70}, Channels.GREY, 1, 4);
        assertThat(line.resize(1, 2).bytes()).containsExactly(30, 40);
        assertThat(line.resizeAndCrop(1, 1, 3).bytes()).containsExactly(0, 70, 0);
        assertThat(line.resizeAndCrop(1, 1, 1).bytes()).containsExactly(0);
        assertRefused(() -> line.resizeAndCrop(1, 2, 2), "does not fit");
    }

    private static Planes planes(String file, Channels channels) throws IOException {
        byte[] bytes = Files.readAllBytes(Path.of(file));
        ByteBuffer header = ByteBuffer.wrap(bytes);
        return Planes.of(file, Arrays.copyOfRange(bytes, 8, bytes.length), channels, header.getInt(), header.getInt());
    }

    @Test
    @Tag("python")
    void pillowAndTorchvisionGiveTheSameBytes(@TempDir Path temp) throws IOException, InterruptedException {
        Samples.python("write_images.py", temp);
        List<String> compared = new ArrayList<>();
        List<String> different = new ArrayList<>();
        try (Stream<Path> files = Files.list(temp)) {
            for (String file : files.map(Path::toString)
                    .filter(name -> name.matches(".*\\.(RGB|GREY|exact|cropped)"))
                    .toList()) {
                String stem = file.substring(0, file.lastIndexOf('.'));
                Planes want = planes(file, file.endsWith("GREY") ? Channels.GREY : Channels.RGB);
                Planes got;
                if (file.endsWith("exact")) {
                    got = planes(stem + ".source", Channels.RGB).resize(want.height(), want.width());
                } else if (file.endsWith("cropped")) {
                    got = planes(stem + ".source", Channels.RGB)
                            .resizeAndCrop(want.width(), want.height(), want.width());
                } else {
                    got = Images.decode(stem, Files.readAllBytes(Path.of(stem)), want.channels());
                }
                compared.add(file);
                if (got.width() != want.width() || !Arrays.equals(got.bytes(), want.bytes())) {
                    different.add(file);
                }
            }
        }
        assertThat(different).isEmpty();
        assertThat(compared).hasSize(2 * (104 + 15 + 64));
    }
}
