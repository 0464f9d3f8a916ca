package io.ringfire.internal.data;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.datasets.ImageRule;
import io.ringfire.internal.datasets.PixelOrder;
import io.ringfire.internal.datasets.Resize;
import io.ringfire.internal.graph.Shape;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.ml.attribute.AttributeGroup;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * What a column's metadata says about its flat values.
 *
 * @param shape as the values lie, so with the channels last if the order is so
 * @param origin how the values were made, if Ringfire made them
 * @param parts the name of each value, if they were assembled from columns
 */
public record FeatureHints(
        @Nullable Shape shape, PixelOrder order, @Nullable ImageRule origin, List<String> parts)
        implements Serializable {
    private static final String SHAPE = "ringfire.shape";
    private static final String ORDER = "ringfire.pixelOrder";
    private static final String ORIGIN = "ringfire.origin";
    private static final String PARTS = "ringfire.assembledFrom";

    public static FeatureHints of(StructField field) {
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
                            : new ImageRule(named(Resize.class, origin[0]), named(PixelOrder.class, origin[1])),
                    parts(field));
        } catch (RuntimeException e) {
            throw new BadInputException(
                    "the column '" + field.name() + "' has metadata that Ringfire cannot read: " + metadata, e);
        }
    }

    /** VectorAssembler leaves its columns' names as the attributes of its vector. */
    private static List<String> parts(StructField field) {
        if (field.metadata().contains(PARTS)) {
            return List.of(field.metadata().getStringArray(PARTS));
        }
        List<Optional<String>> names = field.dataType().equals(SQLDataTypes.VectorType())
                ? ScalaInterop.toOptional(AttributeGroup.fromStructField(field).attributes()).stream()
                        .flatMap(Arrays::stream)
                        .map(each -> ScalaInterop.toOptional(each.name()))
                        .toList()
                : List.of();
        return names.stream().allMatch(Optional::isPresent)
                ? names.stream().map(Optional::orElseThrow).toList()
                : List.of();
    }

    /** Throws if columns that a model was trained on are now in other places. Columns of other names may replace them. */
    public static void requireSameOrder(List<String> trained, List<String> now) {
        Set<String> known = Set.copyOf(trained);
        require(
                trained.size() != now.size()
                        || IntStream.range(0, now.size())
                                .allMatch(i -> now.get(i).equals(trained.get(i)) || !known.contains(now.get(i))),
                "the features are assembled from %s, but the model was trained on %s; assemble them in that order",
                now,
                trained);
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
        if (!parts.isEmpty()) {
            metadata.putStringArray(PARTS, parts.toArray(String[]::new));
        }
        return metadata.build();
    }
}
