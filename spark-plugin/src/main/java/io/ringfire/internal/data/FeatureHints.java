package io.ringfire.internal.data;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.datasets.ImageRule;
import io.ringfire.internal.datasets.PixelOrder;
import io.ringfire.internal.datasets.Resize;
import io.ringfire.internal.graph.Shape;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Locale;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * What a column's metadata says about its flat values.
 *
 * @param shape as the values lie, so with the channels last if the order is so
 * @param origin how the values were made, if Ringfire made them
 */
public record FeatureHints(
        @Nullable Shape shape, PixelOrder order, @Nullable ImageRule origin) implements Serializable {
    private static final String SHAPE = "ringfire.shape";
    private static final String ORDER = "ringfire.pixelOrder";
    private static final String ORIGIN = "ringfire.origin";

    static FeatureHints of(StructField field) {
        Metadata metadata = field.metadata();
        try {
            Shape shape = metadata.contains(SHAPE)
                    ? Shape.of(Arrays.stream(metadata.getLongArray(SHAPE))
                            .mapToInt(Math::toIntExact)
                            .toArray())
                    : null;
            String[] origin = metadata.contains(ORIGIN) ? metadata.getStringArray(ORIGIN) : null;
            return new FeatureHints(
                    shape,
                    metadata.contains(ORDER) ? named(PixelOrder.class, metadata.getString(ORDER)) : PixelOrder.UNKNOWN,
                    origin == null
                            ? null
                            : new ImageRule(named(Resize.class, origin[0]), named(PixelOrder.class, origin[1])));
        } catch (RuntimeException e) {
            throw new BadInputException(
                    "the column '" + field.name() + "' has metadata that Ringfire cannot read: " + metadata, e);
        }
    }

    public static <T extends Enum<T>> T named(Class<T> type, String name) {
        return Enum.valueOf(type, name.toUpperCase(Locale.ROOT));
    }

    public Metadata toMetadata() {
        MetadataBuilder metadata = new MetadataBuilder();
        if (shape != null) {
            metadata.putLongArray(
                    SHAPE, Arrays.stream(shape.toArray()).asLongStream().toArray());
        }
        if (order != PixelOrder.UNKNOWN) {
            metadata.putString(ORDER, order.toString());
        }
        if (origin != null) {
            metadata.putStringArray(ORIGIN, new String[] {
                origin.resize().toString(), origin.pixelOrder().toString()
            });
        }
        return metadata.build();
    }
}
