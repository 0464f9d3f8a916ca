package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;
import static io.ringfire.internal.data.InvalidRowException.check;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.datasets.Resize;
import io.ringfire.internal.datasets.image.Images;
import io.ringfire.internal.datasets.image.Levels;
import io.ringfire.internal.graph.Shape;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * A segmenter's labels, which are stored as a class index for each pixel. Each class is named by its level in the masks.
 *
 * @param shape [1, height, width], to which masks are resized as their images are
 * @param ignored the level that is stored as {@link #IGNORED}, if any
 */
public record MaskLabels(
        String source,
        Shape shape,
        List<String> classes,
        @Nullable Integer ignored) implements LabelPacker {
    public static final int IGNORED = 255;

    public MaskLabels {
        require(
                classes.size() <= IGNORED,
                "the masks have %d different levels, over the limit of %d classes; they may have been smoothed when they were resized",
                classes.size(),
                IGNORED);
        require(
                classes.stream()
                                .allMatch(name -> name.matches("0|[1-9]\\d{0,4}")
                                        && Integer.parseInt(name) <= Levels.MAX
                                        && !name.equals(String.valueOf(ignored)))
                        && Set.copyOf(classes).size() == classes.size(),
                "a segmenter's classes are different levels from 0 to %d, without the ignored one, not %s",
                Levels.MAX,
                LabelCodec.some(classes));
    }

    static boolean isSupported(StructField field) {
        return FeatureColumn.kindOf(field.dataType())
                .filter(kind -> kind == FeatureColumn.Kind.BYTES
                        || kind == FeatureColumn.Kind.FILE_STRUCT
                        || (field.dataType() instanceof ArrayType lines
                                && lines.elementType() instanceof ArrayType
                                && kind == FeatureColumn.Kind.NUMBERS))
                .isPresent();
    }

    /** {@code found} are the levels that occur, and {@code features} the codecs of the row's other columns. */
    static MaskLabels of(StructField column, Labels asked, Set<String> found, List<FeatureCodec> features) {
        FeatureCodec image = features.stream()
                .filter(codec -> codec.shape().rank() == 3)
                .findFirst()
                .orElseThrow(() -> new BadInputException("segmentation needs a column of images"));
        require(
                image.rule().resize() != Resize.CROP,
                "segmentation predicts whole images, so it cannot resize them with 'crop'; use 'stretch'");
        List<String> levels = found.stream()
                .filter(level -> !level.equals(String.valueOf(asked.ignored())))
                .sorted(Comparator.comparing(Integer::valueOf))
                .toList();
        return new MaskLabels(
                column.name(),
                image.shape().with(0, 1),
                asked.classes().isEmpty() ? levels : asked.classes(),
                asked.ignored());
    }

    /** Throws an {@link InvalidRowException} for a bad mask. */
    static Levels levels(String source, @Nullable Object label) {
        Object value = label instanceof Row file ? file.getAs("bytes") : label;
        check(value != null, "the label column '%s' holds a null", source);
        if (value instanceof byte[] bytes) {
            try {
                return Images.levels("the mask in the column '" + source + "'", bytes);
            } catch (DataException e) {
                throw new InvalidRowException(e.getMessage());
            }
        }
        Shape found = Numbers.shape(source, requireNonNull(value));
        double[] numbers =
                io.ringfire.internal.common.DataType.F32.decode(ByteBuffer.wrap(Numbers.floats(source, value, found)));
        check(
                found.rank() == 2
                        && Arrays.stream(numbers)
                                .allMatch(level -> level >= 0 && level <= Levels.MAX && level == Math.rint(level)),
                "a mask must be [height, width] of whole numbers from 0 to %d",
                Levels.MAX);
        return new Levels(
                found.size(0),
                found.size(1),
                Arrays.stream(numbers).mapToInt(level -> (int) level).toArray());
    }

    @Override
    public Column column(String name) {
        return Column.label(name, ElementType.UINT8, shape.toArray());
    }

    @Override
    public void pack(@Nullable Object label, ByteBuffer target) {
        target.put(indices(label));
    }

    /** Throws an {@link InvalidRowException} for a bad mask. */
    public byte[] indices(@Nullable Object label) {
        int[] levels =
                levels(source, label).resize(shape.height(), shape.width()).values();
        byte[] indices = new byte[levels.length];
        for (int i = 0; i < levels.length; i++) {
            int index = i > 0 && levels[i] == levels[i - 1]
                    ? indices[i - 1] & 0xFF
                    : Objects.equals(ignored, levels[i]) ? IGNORED : classes.indexOf(Integer.toString(levels[i]));
            if (index < 0) {
                throw new InvalidRowException(
                        "the mask has the level %d, which is none of the classes %s; to leave its pixels out, use setIgnoredLabel or --ignored-label"
                                .formatted(levels[i], LabelCodec.some(classes)));
            }
            indices[i] = (byte) index;
        }
        return indices;
    }
}
