package io.ringfire.internal.datasets.arrow;

import com.google.flatbuffers.Table;
import io.ringfire.internal.datasets.arrow.Encoding.Kind;
import io.ringfire.internal.datasets.arrow.ValueType.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Date;
import org.apache.arrow.flatbuf.DateUnit;
import org.apache.arrow.flatbuf.Decimal;
import org.apache.arrow.flatbuf.DictionaryEncoding;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.FixedSizeBinary;
import org.apache.arrow.flatbuf.FixedSizeList;
import org.apache.arrow.flatbuf.FloatingPoint;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Precision;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Timestamp;
import org.apache.arrow.flatbuf.Type;
import org.apache.arrow.flatbuf.Union;
import org.apache.arrow.flatbuf.UnionMode;
import org.jspecify.annotations.Nullable;

/**
 * Parses a schema's FlatBuffer into encodings. A damaged file can refer to the same field many times, so the number of
 * fields visited is limited.
 */
final class SchemaParser {
    private static final List<Scalar> SIGNED = List.of(Scalar.INT8, Scalar.INT16, Scalar.INT32, Scalar.INT64);
    private static final List<Scalar> UNSIGNED = List.of(Scalar.UINT8, Scalar.UINT16, Scalar.UINT32, Scalar.UINT64);
    private static final List<Long> TICKS_BY_UNIT = List.of(1L, 1000L, 1_000_000L, 1_000_000_000L);

    private int fields;
    private long characters;

    record Parsed(List<Encoding> columns, Map<String, String> metadata) {}

    private SchemaParser() {}

    static Parsed parse(Schema schema) {
        if (schema.endianness() != Endianness.Little) {
            throw new ArrowFormatException("big-endian data is not supported; read it with pyarrow and write it again");
        }
        SchemaParser parser = new SchemaParser();
        List<Encoding> columns = new ArrayList<>();
        for (int i = 0;
                i
                        < ArrowFormatException.limited(
                                "the number of columns", schema.fieldsLength(), ArrowLimits.MAX_FIELDS);
                i++) {
            columns.add(parser.field(schema.fields(i), "", 1));
        }
        return new Parsed(columns, parser.metadata(schema.customMetadataLength(), schema::customMetadata));
    }

    private String text(@Nullable String value) {
        String text = value == null ? "" : value;
        characters += text.length() + ArrowLimits.VALUE_BYTES;
        ArrowFormatException.limited("the length of the schema's text", characters, ArrowLimits.MAX_METADATA_BYTES);
        return text;
    }

    private Map<String, String> metadata(int count, IntFunction<KeyValue> entries) {
        Map<String, String> metadata = new HashMap<>();
        for (int i = 0; i < count; i++) {
            KeyValue entry = entries.apply(i);
            metadata.put(text(entry.key()), text(entry.value()));
        }
        return metadata;
    }

    private Encoding field(Field field, String parent, int depth) {
        ArrowFormatException.limited("the depth of nested types", depth, ArrowLimits.MAX_DEPTH);
        ArrowFormatException.limited("the number of fields", ++fields, ArrowLimits.MAX_FIELDS);
        String column = text(parent + text(field.name()));
        List<Encoding> children = new ArrayList<>();
        for (int i = 0; i < field.childrenLength(); i++) {
            children.add(field(field.children(i), column + ".", depth + 1));
        }
        Encoding values = new Builder(field, column, children).build();
        DictionaryEncoding dictionary = field.dictionary();
        if (dictionary == null) {
            return values;
        }
        Int index = dictionary.indexType();
        Encoding indices = index == null
                ? integer(column, Integer.SIZE, true)
                : integer(column, index.bitWidth(), index.isSigned());
        return new Encoding(
                column,
                values.type(),
                Kind.DICTIONARY,
                indices.width(),
                dictionary.id(),
                List.of(indices, values),
                null);
    }

    private static Encoding integer(String column, int bits, boolean signed) {
        int rank = List.of(8, 16, 32, 64).indexOf(bits);
        if (rank < 0) {
            throw ArrowFormatException.damaged("column '%s' has integers of %s bits".formatted(column, bits));
        }
        return new Encoding(column, (signed ? SIGNED : UNSIGNED).get(rank), Kind.FIXED, bits / 8, 0, List.of(), null);
    }

    /** The encoding of one field's values. */
    private final class Builder {
        private final Field field;
        private final String column;
        private final List<Encoding> children;

        Builder(Field field, String column, List<Encoding> children) {
            this.field = field;
            this.column = column;
            this.children = children;
        }

        Encoding build() {
            return switch (field.typeType()) {
                case Type.Null -> of(Scalar.NULL, Kind.NULL, 0);
                case Type.Bool -> of(Scalar.BOOLEAN, Kind.BITS, 0);
                case Type.Int ->
                    integer(
                            column,
                            details(new Int()).bitWidth(),
                            details(new Int()).isSigned());
                case Type.FloatingPoint -> floatingPoint();
                case Type.Decimal -> decimal();
                case Type.Date ->
                    of(Scalar.DATE, Kind.FIXED, details(new Date()).unit() == DateUnit.DAY ? 4 : 8);
                case Type.Timestamp -> timestamp();
                case Type.Utf8 -> of(Scalar.STRING, Kind.BYTES, 4);
                case Type.LargeUtf8 -> of(Scalar.STRING, Kind.BYTES, 8);
                case Type.Utf8View -> of(Scalar.STRING, Kind.VIEW, 16);
                case Type.Binary -> of(Scalar.BINARY, Kind.BYTES, 4);
                case Type.LargeBinary -> of(Scalar.BINARY, Kind.BYTES, 8);
                case Type.BinaryView -> of(Scalar.BINARY, Kind.VIEW, 16);
                case Type.FixedSizeBinary -> {
                    int size = size(details(new FixedSizeBinary()).byteWidth());
                    yield of(new ValueType.FixedBinary(size), Kind.FIXED, size);
                }
                case Type.List -> of(new ValueType.ListOf(element()), Kind.LIST, 4);
                case Type.LargeList -> of(new ValueType.ListOf(element()), Kind.LIST, 8);
                case Type.ListView -> of(new ValueType.ListOf(element()), Kind.LIST_VIEW, 4);
                case Type.LargeListView -> of(new ValueType.ListOf(element()), Kind.LIST_VIEW, 8);
                case Type.FixedSizeList -> fixedList();
                case Type.Struct_ ->
                    of(
                            new ValueType.Struct(children.stream()
                                    .map(child -> new ValueType.Field(
                                            child.column().substring(column.length() + 1), child.type()))
                                    .toList()),
                            Kind.STRUCT,
                            0);
                case Type.Map -> map();
                case Type.Time -> unsupported("time of day", Kind.FIXED);
                case Type.Duration -> unsupported("duration", Kind.FIXED);
                case Type.Interval -> unsupported("interval", Kind.FIXED);
                case Type.RunEndEncoded -> unsupported("run-end encoded", Kind.RUNS);
                case Type.Union ->
                    unsupported(
                            "union",
                            details(new Union()).mode() == UnionMode.Dense ? Kind.DENSE_UNION : Kind.SPARSE_UNION);
                default ->
                    throw new ArrowFormatException(
                            "column '%s' has the unknown type number %s; write the file without it"
                                    .formatted(column, field.typeType()));
            };
        }

        private <T extends Table> T details(T table) {
            ArrowFormatException.present("the type of column '" + column + "'", field.type(table));
            return table;
        }

        private Encoding of(ValueType type, Kind kind, int width) {
            return new Encoding(column, type, kind, width, 0, children, null);
        }

        private Encoding unsupported(String name, Kind kind) {
            return new Encoding(column, Scalar.NULL, kind, 0, 0, children, name);
        }

        private int size(int declared) {
            return ArrowFormatException.limited(
                    "the fixed size of column '" + column + "'", declared, ArrowLimits.MAX_ROW_BYTES);
        }

        private ValueType element() {
            if (children.size() != 1) {
                throw ArrowFormatException.damaged(
                        "the list '%s' has %s types of element".formatted(column, children.size()));
            }
            return children.get(0).type();
        }

        private Encoding floatingPoint() {
            return switch (details(new FloatingPoint()).precision()) {
                case Precision.HALF -> of(Scalar.FLOAT16, Kind.FIXED, 2);
                case Precision.SINGLE -> of(Scalar.FLOAT32, Kind.FIXED, 4);
                case Precision.DOUBLE -> of(Scalar.FLOAT64, Kind.FIXED, 8);
                default -> unsupported("floating point of unknown precision", Kind.FIXED);
            };
        }

        private Encoding decimal() {
            Decimal decimal = details(new Decimal());
            int precision = decimal.precision();
            int scale = decimal.scale();
            if (!Set.of(32, 64, 128, 256).contains(decimal.bitWidth())
                    || precision < 1
                    || precision > ArrowLimits.MAX_DECIMAL_DIGITS
                    || scale < 0
                    || scale > precision) {
                return unsupported("decimal%s(%s, %s)".formatted(decimal.bitWidth(), precision, scale), Kind.FIXED);
            }
            return of(new ValueType.Decimal(precision, scale), Kind.FIXED, decimal.bitWidth() / 8);
        }

        private Encoding timestamp() {
            Timestamp timestamp = details(new Timestamp());
            Scalar type = text(timestamp.timezone()).isEmpty() ? Scalar.LOCAL_TIMESTAMP : Scalar.TIMESTAMP;
            return new Encoding(column, type, Kind.FIXED, 8, TICKS_BY_UNIT.get(timestamp.unit()), children, null);
        }

        private Encoding map() {
            if (!(element() instanceof ValueType.Struct entry) || entry.fields().size() != 2) {
                throw ArrowFormatException.damaged("the entries of the map '" + column + "' are not pairs");
            }
            return of(
                    new ValueType.MapOf(
                            entry.fields().get(0).type(), entry.fields().get(1).type()),
                    Kind.LIST,
                    4);
        }

        private Encoding fixedList() {
            int size = size(details(new FixedSizeList()).listSize());
            Map<String, String> metadata = metadata(field.customMetadataLength(), field::customMetadata);
            if (!"arrow.fixed_shape_tensor".equals(metadata.get("ARROW:extension:name"))) {
                return of(new ValueType.FixedList(element(), size, List.of(), List.of()), Kind.FIXED_LIST, size);
            }
            ForeignJson tensor = ForeignJson.parse(
                    "the tensor type of column '" + column + "'",
                    metadata.getOrDefault("ARROW:extension:metadata", ""));
            List<Integer> shape =
                    tensor.get("shape").items().stream().map(ForeignJson::count).toList();
            List<String> axes = tensor.get("dim_names").items().stream()
                    .map(ForeignJson::text)
                    .toList();
            List<Integer> permutation = tensor.get("permutation").items().stream()
                    .map(ForeignJson::count)
                    .toList();
            if (shape.stream().reduce(1, Math::multiplyExact) != size
                    || !(axes.isEmpty() || axes.size() == shape.size())) {
                throw ArrowFormatException.damaged(
                        "column '%s' has %s values for the shape %s with axes %s".formatted(column, size, shape, axes));
            }
            if (!permutation.equals(
                    IntStream.range(0, permutation.size()).boxed().toList())) {
                return unsupported("tensor with permutation " + permutation, Kind.FIXED_LIST);
            }
            return of(new ValueType.FixedList(element(), size, shape, axes), Kind.FIXED_LIST, size);
        }
    }
}
