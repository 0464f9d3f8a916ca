package io.ringfire.internal.datasets.arrow;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.Samples;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.image.Channels;
import io.ringfire.internal.datasets.image.Images;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Files that others wrote: Arrow's integration suite, with its expected values, and a Hugging Face data set. */
class IntegrationFilesTest {
    /** By the end of a file's name, what its refusal must say. Big-endian files are refused too. */
    private static final Map<String, String> REFUSED = Map.of(
            "datetime", "column 'f2' has the type time of day",
            "duration", "column 'f1' has the type duration",
            "interval", "column 'f\\d' has the type (duration|interval)",
            "interval_mdn", "column 'f1' has the type interval",
            "union", "column 'sparse(_1)?' has the type union",
            "run_end_encoded", "column 'ree16_int32' has the type run-end encoded",
            "decimal256", "column 'f2' has the type decimal256\\(39, 5\\)");

    private final Path shared = Path.of(Samples.environment("RINGFIRE_SHARED_DATA"));
    private final Map<Long, JsonObject> dictionaries = new HashMap<>();

    @Test
    @Tag("cifar")
    void huggingFaceImagesAreCifarsOwn() throws IOException {
        Path cifar = Path.of(Samples.environment("RINGFIRE_CIFAR10"));
        Splits<ArrowFiles> splits =
                ArrowFiles.list(CONF, Samples.hadoop(shared.resolve("huggingface-sample/save_to_disk")));
        assertThat(splits.byName()).containsOnlyKeys("train", "test");
        int count = 0;
        for (String split : splits.byName().keySet()) {
            Set<ByteBuffer> records = new HashSet<>();
            for (int batch = 1; batch <= (split.equals("test") ? 1 : 5); batch++) {
                byte[] file = Files.readAllBytes(
                        cifar.resolve(split.equals("test") ? "test_batch.bin" : "data_batch_" + batch + ".bin"));
                for (int at = 0; at < file.length; at += 3073) {
                    records.add(ByteBuffer.wrap(file, at, 3073));
                }
            }
            ArrowTable table = ArrowTable.open(CONF, splits.select(split), Set.of());
            assertThat(table.schema().classNames().get("label")).hasSize(10).startsWith("airplane");
            for (List<Object> row : ArrowSamples.rows(table)) {
                byte[] pixels = Images.decode("img", (byte[]) ((List<?>) row.get(0)).get(0), Channels.RGB)
                        .bytes();
                ByteBuffer record = ByteBuffer.allocate(3073)
                        .put(((Long) row.get(1)).byteValue())
                        .put(pixels)
                        .flip();
                assertThat(records.contains(record)).as("row %s", count++).isTrue();
            }
        }
        assertThat(count).isEqualTo(300);
    }

    @Test
    void everyFileGivesItsValuesOrNamesWhatIsNotSupported() throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(shared.resolve("arrow-testing"))) {
            files = all.filter(file -> file.toString().matches(".*\\.(stream|arrow_file)"))
                    .sorted()
                    .toList();
        }
        assertThat(files).hasSize(174);
        for (Path file : files) {
            String stem = file.getFileName().toString().replaceAll("\\..*", "");
            if (file.getParent().endsWith("1.0.0-bigendian")) {
                assertRefused(() -> ArrowSamples.open(file), "big-endian");
                continue;
            }
            String refusal = REFUSED.get(stem.replace("generated_", ""));
            if (refusal != null) {
                assertThatThrownBy(() -> ArrowSamples.open(file))
                        .isInstanceOf(DataException.class)
                        .hasMessageFindingMatch(refusal);
            }
            try (InputStream in = new GZIPInputStream(Files.newInputStream(file.resolveSibling(stem + ".json.gz")))) {
                compare(
                        file,
                        JsonParser.parseString(new String(in.readAllBytes(), UTF_8))
                                .getAsJsonObject(),
                        refusal != null);
            }
        }
    }

    /** Of a refused file, the columns that are supported must still be right. */
    private void compare(Path file, JsonObject json, boolean refused) {
        dictionaries.clear();
        for (JsonObject dictionary : objects(json, "dictionaries")) {
            dictionaries.put(
                    dictionary.get("id").getAsLong(),
                    objects(dictionary.getAsJsonObject("data"), "columns").get(0));
        }
        List<JsonObject> fields = objects(json.getAsJsonObject("schema"), "fields");
        List<JsonObject> ignored = fields.stream()
                .filter(field -> refused && unsupported(field.getAsJsonObject("type")))
                .toList();
        List<List<Object>> expected = new ArrayList<>();
        for (JsonObject batch : objects(json, "batches")) {
            List<JsonObject> columns = objects(batch, "columns");
            for (int row = 0; row < batch.get("count").getAsInt(); row++) {
                List<Object> values = new ArrayList<>();
                for (int i = 0; i < fields.size(); i++) {
                    if (!ignored.contains(fields.get(i))) {
                        values.add(value(fields.get(i), columns.get(i), row));
                    }
                }
                expected.add(values);
            }
        }
        ArrowTable table = ArrowSamples.open(
                file,
                ignored.stream().map(field -> field.get("name").getAsString()).toArray(String[]::new));
        assertThat(comparable(ArrowSamples.rows(table))).as("%s", file).isEqualTo(expected);
    }

    private static boolean unsupported(JsonObject type) {
        String name = type.get("name").getAsString();
        return Set.of("time", "duration", "interval", "union", "runendencoded").contains(name)
                || (name.equals("decimal") && type.get("precision").getAsInt() > 38);
    }

    private static Object comparable(Object value) {
        if (value instanceof List<?> list) {
            return list.stream().map(IntegrationFilesTest::comparable).toList();
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return comparable(Arrays.asList(entry.getKey(), entry.getValue()));
        }
        return value instanceof byte[] bytes ? HexFormat.of().withUpperCase().formatHex(bytes) : value;
    }

    private static List<JsonObject> objects(JsonObject parent, String key) {
        return parent.has(key)
                ? parent.getAsJsonArray(key).asList().stream()
                        .map(JsonElement::getAsJsonObject)
                        .toList()
                : List.of();
    }

    private static JsonElement at(JsonObject column, String key, int row) {
        return column.getAsJsonArray(key).get(row);
    }

    private Object value(JsonObject field, JsonObject column, int row) {
        if (!field.has("dictionary")) {
            return plain(field, column, row);
        }
        JsonObject dictionary =
                dictionaries.get(field.getAsJsonObject("dictionary").get("id").getAsLong());
        return at(column, "VALIDITY", row).getAsInt() == 0
                ? null
                : plain(field, dictionary, at(column, "DATA", row).getAsInt());
    }

    private Object plain(JsonObject field, JsonObject column, int row) {
        JsonObject type = field.getAsJsonObject("type");
        String name = type.get("name").getAsString();
        if (name.equals("null") || at(column, "VALIDITY", row).getAsInt() == 0) {
            return null;
        }
        List<JsonObject> fields = objects(field, "children");
        List<JsonObject> children = objects(column, "children");
        IntFunction<Object> element = i -> value(fields.get(0), children.get(0), i);
        int start = column.has("OFFSET") && !children.isEmpty()
                ? at(column, "OFFSET", row).getAsInt()
                : 0;
        return switch (name) {
            case "list", "largelist", "map" ->
                IntStream.range(start, at(column, "OFFSET", row + 1).getAsInt())
                        .mapToObj(element)
                        .toList();
            case "listview", "largelistview" ->
                IntStream.range(start, start + at(column, "SIZE", row).getAsInt())
                        .mapToObj(element)
                        .toList();
            case "fixedsizelist" ->
                IntStream.range(
                                row * type.get("listSize").getAsInt(),
                                (row + 1) * type.get("listSize").getAsInt())
                        .mapToObj(element)
                        .toList();
            case "struct" ->
                IntStream.range(0, fields.size())
                        .mapToObj(i -> value(fields.get(i), children.get(i), row))
                        .toList();
            case "binaryview", "utf8view" ->
                view(column, at(column, "VIEWS", row).getAsJsonObject(), name.equals("utf8view"));
            default -> scalar(type, at(column, "DATA", row));
        };
    }

    private static String view(JsonObject column, JsonObject view, boolean text) {
        if (view.has("INLINED")) {
            return view.get("INLINED").getAsString();
        }
        int start = 2 * view.get("OFFSET").getAsInt();
        String hex = at(
                        column,
                        "VARIADIC_DATA_BUFFERS",
                        view.get("BUFFER_INDEX").getAsInt())
                .getAsString()
                .substring(start, start + 2 * view.get("SIZE").getAsInt());
        return text ? new String(HexFormat.of().parseHex(hex), UTF_8) : hex;
    }

    private static Object scalar(JsonObject type, JsonElement data) {
        return switch (type.get("name").getAsString()) {
            case "bool" -> data.getAsBoolean();
            case "int" ->
                switch (type.get("bitWidth").getAsInt() * (type.get("isSigned").getAsBoolean() ? 1 : 2)) {
                    case 8 -> data.getAsByte();
                    case 16 -> data.getAsShort();
                    case 32 -> data.getAsInt();
                    case 64 -> data.getAsLong();
                    default -> data.getAsBigDecimal();
                };
            case "floatingpoint" ->
                type.get("precision").getAsString().equals("SINGLE")
                        ? (Object) data.getAsFloat()
                        : (Object) data.getAsDouble();
            case "decimal" ->
                new BigDecimal(data.getAsBigInteger(), type.get("scale").getAsInt());
            case "date" ->
                type.get("unit").getAsString().equals("DAY")
                        ? LocalDate.ofEpochDay(data.getAsLong())
                        : LocalDate.ofInstant(Instant.ofEpochMilli(data.getAsLong()), ZoneOffset.UTC);
            case "timestamp" -> {
                Instant instant = Instant.EPOCH.plus(
                        data.getAsLong(),
                        java.util.concurrent.TimeUnit.valueOf(type.get("unit").getAsString() + "S")
                                .toChronoUnit());
                yield type.has("timezone") ? instant : LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
            }
            default -> data.getAsString();
        };
    }
}
