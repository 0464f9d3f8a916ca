package io.ringfire.internal.report.html;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.data.MaskLabels;
import io.ringfire.internal.datasets.image.Channels;
import io.ringfire.internal.datasets.image.Images;
import io.ringfire.internal.datasets.image.Planes;
import io.ringfire.internal.graph.Shape;
import java.awt.image.BufferedImage;
import java.util.Arrays;
import java.util.Base64;
import java.util.DoubleSummaryStatistics;

/**
 * Draws one input of one row in a small square: an image as a picture, a few numbers as text, and more numbers as a
 * line plot.
 */
final class Thumbnail {
    private static final int SIDE = 96;
    private static final int MAX_NUMBERS = 6;

    private Thumbnail() {}

    static Html of(byte[] packed, DataType type, Shape shape) {
        double[] values = ExampleSource.numbers(packed, type);
        if (shape.rank() == 3 && shape.height() > 1 && shape.width() > 1) {
            return image(values, type, shape);
        }
        if (values.length <= MAX_NUMBERS) {
            return Html.of(
                    "<p>{}</p>",
                    Html.join(Arrays.stream(values).mapToObj(value -> Html.of("{}<br>", TextFormat.number(value)))));
        }
        return trace(shape.rank() == 2 && shape.size(1) > 1 ? Arrays.copyOf(values, shape.size(1)) : values);
    }

    /** Each class has a colour of its own, and the first is black. An ignored pixel is white. */
    static Html ofMask(double[] classes, Shape shape) {
        double[] colours = new double[3 * classes.length];
        Arrays.setAll(
                colours, i -> (colour((int) classes[i % classes.length]) >> (8 * (2 - i / classes.length))) & 0xFF);
        return image(colours, DataType.U8, shape.with(0, 3));
    }

    /** Hues are a golden angle apart, so that neighbouring classes differ most. */
    static int colour(int index) {
        return index == 0
                ? 0
                : index == MaskLabels.IGNORED
                        ? 0xFFFFFF
                        : java.awt.Color.HSBtoRGB(0.6f + 0.382f * (index - 1), 0.75f, 0.95f) & 0xFFFFFF;
    }

    /** Unless there are three channels, the first in grey. Values that are not bytes are stretched from black to white. */
    private static Html image(double[] values, DataType type, Shape shape) {
        Channels channels = shape.channels() == 3 ? Channels.RGB : Channels.GREY;
        double[] shown = Arrays.copyOf(values, (channels == Channels.RGB ? 3 : 1) * shape.height() * shape.width());
        double[] levels = type == DataType.U8 ? shown : stretched(shown, 255);
        byte[] bytes = new byte[levels.length];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) Math.round(levels[i]);
        }
        Planes planes = Planes.of("the image", bytes, channels, shape.height(), shape.width())
                .convert(Channels.RGB);
        int longer = Math.max(shape.height(), shape.width());
        if (longer > SIDE) {
            planes = planes.resize(
                    Math.max(1, shape.height() * SIDE / longer), Math.max(1, shape.width() * SIDE / longer));
        }
        return Html.of(
                "<img alt='' src='data:image/png;base64,{}'>",
                Base64.getEncoder().encodeToString(png(planes)));
    }

    private static byte[] png(Planes planes) {
        BufferedImage image = new BufferedImage(planes.width(), planes.height(), BufferedImage.TYPE_INT_RGB);
        byte[] bytes = planes.bytes();
        int pixels = planes.width() * planes.height();
        for (int at = 0; at < pixels; at++) {
            int colour = (bytes[at] & 0xFF) << 16 | (bytes[pixels + at] & 0xFF) << 8 | (bytes[2 * pixels + at] & 0xFF);
            image.setRGB(at % planes.width(), at / planes.width(), colour);
        }
        return Images.png(image);
    }

    /** Each column of pixels spans the least and the largest of its values, so a long signal shows its envelope. */
    private static Html trace(double[] values) {
        double[] heights = stretched(values, SIDE - 16);
        int columns = Math.min(SIDE - 8, heights.length);
        StringBuilder path = new StringBuilder();
        for (int column = 0; column < columns; column++) {
            DoubleSummaryStatistics span = Arrays.stream(
                            heights, (int) ((long) column * heights.length / columns), (int)
                                    ((column + 1L) * heights.length / columns))
                    .summaryStatistics();
            path.append(column == 0 ? 'M' : 'L')
                    .append(4 + column * (SIDE - 8) / (columns - 1))
                    .append(' ')
                    .append(SIDE - 8 - Math.round(span.getMin()))
                    .append('V')
                    .append(SIDE - 8 - Math.round(span.getMax()));
        }
        return Html.of("<svg class='rf-c0' viewBox='0 0 {} {}'><path d='{}'/></svg>", SIDE, SIDE, path);
    }

    /** From 0 to {@code top}; the middle where all are equal, and for what is not finite. */
    private static double[] stretched(double[] values, double top) {
        DoubleSummaryStatistics range =
                Arrays.stream(values).filter(Double::isFinite).summaryStatistics();
        return Arrays.stream(values)
                .map(value -> top * (value - range.getMin()) / (range.getMax() - range.getMin()))
                .map(level -> Double.isFinite(level) ? level : top / 2)
                .toArray();
    }
}
