package io.ringfire.internal.datasets;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;

/** The manifest as text. Keys that it does not know are ignored, so a version can gain some. */
final class ManifestJson {
    private static final String FORMAT = "ringfire-folder";
    private static final int VERSION = 1;
    private static final String ENCODING = "raw";

    private ManifestJson() {}

    static String format(Manifest manifest) {
        Map<String, Object> splits = new LinkedHashMap<>();
        manifest.splits().forEach((name, split) -> splits.put(name, fields(split)));
        Map<String, Object> root = new LinkedHashMap<>();
        root.put("format", FORMAT);
        root.put("version", VERSION);
        root.put(
                "columns",
                manifest.layout().columns().stream().map(ManifestJson::fields).toList());
        root.put("classNames", manifest.classNames());
        root.put("splits", splits);
        return new GsonBuilder()
                        .setPrettyPrinting()
                        .disableHtmlEscaping()
                        .create()
                        .toJson(root) + "\n";
    }

    private static Map<String, Object> fields(Column column) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("name", column.name());
        fields.put("role", column.role().toString());
        fields.put("type", column.type().toString());
        fields.put("shape", column.shape());
        fields.put("encoding", ENCODING);
        if (!column.rule().equals(ImageRule.AS_IS)) {
            Map<String, String> origin = new LinkedHashMap<>();
            origin.put("resize", column.rule().resize().toString());
            origin.put("pixelOrder", column.rule().pixelOrder().toString());
            fields.put("origin", origin);
        }
        return fields;
    }

    /** The records inside are written under the names of their components. */
    private static Map<String, Object> fields(Split split) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("rows", split.rows());
        fields.put("fingerprint", split.fingerprint());
        if (split.labelRange() != null) {
            fields.put("labelRange", split.labelRange());
        }
        fields.put("statistics", split.statistics());
        fields.put("partitions", split.partitions());
        return fields;
    }

    static Manifest parse(String text, Path file) {
        Node root;
        int version;
        try {
            root = new Node("$", JsonParser.parseString(text));
            root.get("format").oneOf(FORMAT);
            version = root.get("version").integer();
            if (version < 1) {
                throw root.get("version").wrong("1 or more");
            }
            if (version <= VERSION) {
                return manifest(root);
            }
        } catch (JsonParseException e) {
            throw new DataException(file + " is not valid JSON; " + PartitionFile.REMEDY, e);
        } catch (DataException e) {
            throw new DataException(file + " is damaged (" + e.getMessage() + "); " + PartitionFile.REMEDY, e);
        }
        throw new DataException(
                "%s has format version %s but this Ringfire reads up to version %s; upgrade Ringfire, or convert the data again"
                        .formatted(file, version, VERSION));
    }

    private static Manifest manifest(Node root) {
        return new Manifest(
                new RowLayout(root.get("columns").list(ManifestJson::column)),
                root.get("classNames").list(Node::text),
                root.get("splits").map(ManifestJson::split));
    }

    private static Column column(Node node) {
        node.get("encoding").oneOf(ENCODING);
        return new Column(
                node.get("name").text(),
                node.get("role").oneOf(Column.Role.values()),
                node.get("type").oneOf(ElementType.values()),
                node.get("shape").list(Node::integer),
                node.object().has("origin") ? rule(node.get("origin")) : ImageRule.AS_IS);
    }

    private static ImageRule rule(Node node) {
        return new ImageRule(
                node.get("resize").oneOf(Resize.values()),
                node.get("pixelOrder").oneOf(PixelOrder.values()));
    }

    private static Split split(Node node) {
        LabelRange labels = null;
        if (node.object().has("labelRange")) {
            Node range = node.get("labelRange");
            labels = new LabelRange(range.get("min").integer(), range.get("max").integer());
        }
        Split split = new Split(
                node.get("partitions").list(ManifestJson::partition),
                node.get("fingerprint").text(),
                node.get("statistics").map(ManifestJson::statistics),
                labels);
        if (node.get("rows").whole() != split.rows()) {
            throw node.get("rows").wrong("the sum over its partitions, " + split.rows());
        }
        return split;
    }

    private static Partition partition(Node node) {
        return new Partition(
                node.get("file").text(),
                node.get("rows").whole(),
                node.get("bytes").whole(),
                node.get("checksum").whole());
    }

    private static ColumnStatistics statistics(Node node) {
        return new ColumnStatistics(
                node.get("means").list(Node::real),
                node.get("deviations").list(Node::real),
                node.get("nonFinite").whole());
    }

    /** A value that knows its place, for messages. */
    private record Node(String place, JsonElement value) {
        JsonObject object() {
            if (value instanceof JsonObject object) {
                return object;
            }
            throw wrong("an object");
        }

        Node get(String key) {
            JsonElement child = object().get(key);
            if (child == null) {
                throw new DataException(place + "." + key + " is missing");
            }
            return new Node(place + "." + key, child);
        }

        <T> Map<String, T> map(Function<Node, T> parser) {
            Map<String, T> map = new LinkedHashMap<>();
            object().keySet().forEach(key -> map.put(key, parser.apply(get(key))));
            return map;
        }

        <T> List<T> list(Function<Node, T> parser) {
            if (value instanceof JsonArray array) {
                return IntStream.range(0, array.size())
                        .mapToObj(i -> parser.apply(new Node(place + "[" + i + "]", array.get(i))))
                        .toList();
            }
            throw wrong("a list");
        }

        String text() {
            if (value instanceof JsonPrimitive primitive && primitive.isString()) {
                return primitive.getAsString();
            }
            throw wrong("a string");
        }

        @SafeVarargs
        final <T> T oneOf(T... choices) {
            for (T choice : choices) {
                if (choice.toString().equals(text())) {
                    return choice;
                }
            }
            throw wrong("one of " + Arrays.toString(choices));
        }

        double real() {
            if (value instanceof JsonPrimitive primitive
                    && primitive.isNumber()
                    && Double.isFinite(primitive.getAsDouble())) {
                return primitive.getAsDouble();
            }
            throw wrong("a finite number");
        }

        long whole() {
            return wholeUpTo(1L << 53);
        }

        int integer() {
            long whole = wholeUpTo(1L << 31);
            if (whole > Integer.MAX_VALUE) {
                throw wrong("a 32-bit integer");
            }
            return (int) whole;
        }

        private long wholeUpTo(long magnitude) {
            double real = real();
            if (real != Math.rint(real) || Math.abs(real) > (double) magnitude) {
                throw wrong("a whole number of at most " + magnitude);
            }
            return (long) real;
        }

        DataException wrong(String expected) {
            String found = value.isJsonObject() ? "an object" : value.isJsonArray() ? "a list" : value.toString();
            return new DataException(place + " is " + found + ", not " + expected);
        }
    }
}
