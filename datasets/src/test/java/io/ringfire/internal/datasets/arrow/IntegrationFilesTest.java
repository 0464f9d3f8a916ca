package io.ringfire.internal.datasets.arrow;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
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
import java.util.stream.StreamSupport;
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
    private final Map<Long, JsonNode> dictionaries = new HashMap<>();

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
                compare(file, new ObjectMapper().readTree(new String(in.readAllBytes(), UTF_8)), refusal != null);
            }
        }
    }

    /** Of a refused file, the columns that are supported must still be right. */
    private void compare(Path file, JsonNode json, boolean refused) {
        dictionaries.clear();
        for (JsonNode dictionary : objects(json, "dictionaries")) {
            dictionaries.put(
                    dictionary.get("id").asLong(),
                    objects(dictionary.get("data"), "columns").get(0));
        }
        List<JsonNode> fields = objects(json.get("schema"), "fields");
        List<JsonNode> ignored = fields.stream()
                .filter(field -> refused && unsupported(field.get("type")))
                .toList();
        List<List<Object>> expected = new ArrayList<>();
        for (JsonNode batch : objects(json, "batches")) {
            List<JsonNode> columns = objects(batch, "columns");
            for (int row = 0; row < batch.get("count").asInt(); row++) {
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
                file, ignored.stream().map(field -> field.get("name").asText()).toArray(String[]::new));
        assertThat(comparable(ArrowSamples.rows(table))).as("%s", file).isEqualTo(expected);
    }

    private static boolean unsupported(JsonNode type) {
        String name = type.get("name").asText();
        return Set.of("time", "duration", "interval", "union", "runendencoded").contains(name)
                || (name.equals("decimal") && type.get("precision").asInt() > 38);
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

    private static List<JsonNode> objects(JsonNode parent, String key) {
        return StreamSupport.stream(parent.path(key).spliterator(), false).toList();
    }

    private static JsonNode at(JsonNode column, String key, int row) {
        return column.get(key).get(row);
    }

    private Object value(JsonNode field, JsonNode column, int row) {
        if (!field.has("dictionary")) {
            return plain(field, column, row);
        }
        JsonNode dictionary = dictionaries.get(field.get("dictionary").get("id").asLong());
        return at(column, "VALIDITY", row).asInt() == 0
                ? null
                : plain(field, dictionary, at(column, "DATA", row).asInt());
    }

    private Object plain(JsonNode field, JsonNode column, int row) {
        JsonNode type = field.get("type");
        String name = type.get("name").asText();
        if (name.equals("null") || at(column, "VALIDITY", row).asInt() == 0) {
            return null;
        }
        List<JsonNode> fields = objects(field, "children");
        List<JsonNode> children = objects(column, "children");
        IntFunction<Object> element = i -> value(fields.get(0), children.get(0), i);
        int start = column.has("OFFSET") && !children.isEmpty()
                ? at(column, "OFFSET", row).asInt()
                : 0;
        return switch (name) {
            case "list", "largelist", "map" ->
                IntStream.range(start, at(column, "OFFSET", row + 1).asInt())
                        .mapToObj(element)
                        .toList();
            case "listview", "largelistview" ->
                IntStream.range(start, start + at(column, "SIZE", row).asInt())
                        .mapToObj(element)
                        .toList();
            case "fixedsizelist" ->
                IntStream.range(
                                row * type.get("listSize").asInt(),
                                (row + 1) * type.get("listSize").asInt())
                        .mapToObj(element)
                        .toList();
            case "struct" ->
                IntStream.range(0, fields.size())
                        .mapToObj(i -> value(fields.get(i), children.get(i), row))
                        .toList();
            case "binaryview", "utf8view" -> view(column, at(column, "VIEWS", row), name.equals("utf8view"));
            default -> scalar(type, at(column, "DATA", row));
        };
    }

    private static String view(JsonNode column, JsonNode view, boolean text) {
        if (view.has("INLINED")) {
            return view.get("INLINED").asText();
        }
        int start = 2 * view.get("OFFSET").asInt();
        String hex = at(
                        column,
                        "VARIADIC_DATA_BUFFERS",
                        view.get("BUFFER_INDEX").asInt())
                .asText()
                .substring(start, start + 2 * view.get("SIZE").asInt());
        return text ? new String(HexFormat.of().parseHex(hex), UTF_8) : hex;
    }

    private static Object scalar(JsonNode type, JsonNode data) {
        return switch (type.get("name").asText()) {
            case "bool" -> data.asBoolean();
            case "int" ->
                switch (type.get("bitWidth").asInt() * (type.get("isSigned").asBoolean() ? 1 : 2)) {
                    case 8 -> (byte) data.asInt();
                    case 16 -> (short) data.asInt();
                    case 32 -> data.asInt();
                    case 64 -> data.asLong();
                    default -> new BigDecimal(data.asText());
                };
            case "floatingpoint" ->
                type.get("precision").asText().equals("SINGLE")
                        ? (Object) Float.parseFloat(data.asText())
                        : (Object) data.asDouble();
            case "decimal" ->
                new BigDecimal(
                        new java.math.BigInteger(data.asText()),
                        type.get("scale").asInt());
            case "date" ->
                type.get("unit").asText().equals("DAY")
                        ? LocalDate.ofEpochDay(data.asLong())
                        : LocalDate.ofInstant(Instant.ofEpochMilli(data.asLong()), ZoneOffset.UTC);
            case "timestamp" -> {
                Instant instant = Instant.EPOCH.plus(
                        data.asLong(),
                        java.util.concurrent.TimeUnit.valueOf(type.get("unit").asText() + "S")
                                .toChronoUnit());
                yield type.has("timezone") ? instant : LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
            }
            default -> data.asText();
        };
    }
}
