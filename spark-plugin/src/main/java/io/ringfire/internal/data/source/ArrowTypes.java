package io.ringfire.internal.data.source;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.FeatureHints;
import io.ringfire.internal.datasets.PixelOrder;
import io.ringfire.internal.datasets.arrow.ValueType;
import io.ringfire.internal.graph.Shape;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Arrow's types and values as Catalyst's. A value that Spark cannot hold exactly is refused. */
final class ArrowTypes {
    private static final ValueType.Decimal UINT64 = new ValueType.Decimal(20, 0);

    private ArrowTypes() {}

    static DataType type(ValueType type) {
        if (type instanceof ValueType.Scalar scalar) {
            return switch (scalar) {
                case NULL -> DataTypes.NullType;
                case BOOLEAN -> DataTypes.BooleanType;
                case INT8 -> DataTypes.ByteType;
                case INT16, UINT8 -> DataTypes.ShortType;
                case INT32, UINT16 -> DataTypes.IntegerType;
                case INT64, UINT32 -> DataTypes.LongType;
                case UINT64 -> type(UINT64);
                case FLOAT16, FLOAT32 -> DataTypes.FloatType;
                case FLOAT64 -> DataTypes.DoubleType;
                case STRING -> DataTypes.StringType;
                case BINARY -> DataTypes.BinaryType;
                case DATE -> DataTypes.DateType;
                case TIMESTAMP -> DataTypes.TimestampType;
                case LOCAL_TIMESTAMP -> DataTypes.TimestampNTZType;
            };
        }
        if (type instanceof ValueType.Decimal decimal) {
            require(
                    decimal.scale() >= 0 && decimal.scale() <= decimal.precision(),
                    "Spark has no decimal(%d, %d); cast it, or leave it out",
                    decimal.precision(),
                    decimal.scale());
            return DataTypes.createDecimalType(decimal.precision(), decimal.scale());
        }
        if (type instanceof ValueType.FixedBinary || isPixels(type)) {
            return DataTypes.BinaryType;
        }
        if (type instanceof ValueType.Struct struct) {
            return new StructType(struct.fields().stream()
                    .map(field -> DataTypes.createStructField(field.name(), type(field.type()), true))
                    .toArray(StructField[]::new));
        }
        if (type instanceof ValueType.MapOf map) {
            return DataTypes.createMapType(type(map.key()), type(map.value()));
        }
        return DataTypes.createArrayType(type(element(type)));
    }

    /** A tensor of unsigned bytes, which stays bytes. */
    private static boolean isPixels(ValueType type) {
        return type instanceof ValueType.FixedList list
                && list.element() == ValueType.Scalar.UINT8
                && !list.shape().isEmpty();
    }

    private static ValueType element(ValueType list) {
        return list instanceof ValueType.FixedList fixed ? fixed.element() : ((ValueType.ListOf) list).element();
    }

    /** A tensor's shape, and its pixel order if its axes are named like C, H and W. */
    static Metadata metadata(ValueType type) {
        if (!(type instanceof ValueType.FixedList tensor) || tensor.shape().isEmpty() || tensor.size() == 0) {
            return Metadata.empty();
        }
        String initials = tensor.axes().stream()
                .map(axis -> axis.isEmpty() ? "?" : axis.substring(0, 1))
                .collect(Collectors.joining());
        PixelOrder order = switch (initials.toLowerCase(Locale.ROOT)) {
            case "chw" -> PixelOrder.CHW;
            case "hwc" -> PixelOrder.HWC;
            default -> PixelOrder.UNKNOWN;
        };
        return new FeatureHints(new Shape(tensor.shape()), order, null, List.of()).toMetadata();
    }

    static @Nullable Object value(ValueType type, @Nullable Object value) {
        if (value instanceof String text) {
            return UTF8String.fromString(text);
        }
        if (value instanceof BigDecimal number) {
            return decimal(number, type instanceof ValueType.Decimal declared ? declared : UINT64);
        }
        if (value instanceof LocalDate date) {
            require(date.toEpochDay() == (int) date.toEpochDay(), "Spark cannot hold the date %s", date);
            return (int) date.toEpochDay();
        }
        if (value instanceof Instant time) {
            return micros(time);
        }
        if (value instanceof LocalDateTime time) {
            return micros(time.toInstant(ZoneOffset.UTC));
        }
        return value instanceof List<?> values ? nested(type, values) : value;
    }

    private static Object nested(ValueType type, List<?> values) {
        if (type instanceof ValueType.Struct struct) {
            return new GenericInternalRow(IntStream.range(0, values.size())
                    .mapToObj(i -> value(struct.fields().get(i).type(), values.get(i)))
                    .toArray());
        }
        if (type instanceof ValueType.MapOf map) {
            return new ArrayBasedMapData(
                    array(map.key(), values.stream().map(entry -> ((Map.Entry<?, ?>) entry).getKey())),
                    array(map.value(), values.stream().map(entry -> ((Map.Entry<?, ?>) entry).getValue())));
        }
        if (!isPixels(type)) {
            return array(element(type), values.stream());
        }
        byte[] bytes = new byte[values.size()];
        for (int i = 0; i < bytes.length; i++) {
            if (!(values.get(i) instanceof Short pixel)) {
                throw new BadInputException("a tensor of bytes holds a null; fill it in, or make the whole value null");
            }
            bytes[i] = pixel.byteValue();
        }
        return bytes;
    }

    private static GenericArrayData array(ValueType element, Stream<?> values) {
        return new GenericArrayData(values.map(value -> value(element, value)).toArray());
    }

    private static Decimal decimal(BigDecimal number, ValueType.Decimal type) {
        require(
                number.precision() <= type.precision(),
                "%s has more digits than its type, decimal(%d, %d); cast it, or leave it out",
                number,
                type.precision(),
                type.scale());
        return Decimal.apply(number, type.precision(), type.scale());
    }

    private static long micros(Instant time) {
        try {
            return BigDecimal.valueOf(time.getEpochSecond())
                    .add(BigDecimal.valueOf(time.getNano(), 9))
                    .movePointRight(6)
                    .longValueExact();
        } catch (ArithmeticException e) {
            throw new BadInputException(
                    "the timestamp " + time + " does not fit Spark's 64-bit microseconds; cast it, or leave it out", e);
        }
    }
}
