package io.ringfire.internal.common;

import static io.ringfire.internal.common.BadInputException.require;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonpCharacterEscapes;
import com.fasterxml.jackson.core.filter.FilteringParserDelegate;
import com.fasterxml.jackson.core.filter.JsonPointerBasedFilter;
import com.fasterxml.jackson.core.filter.TokenFilter;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;

/**
 * Maps records to JSON and back. Reading refuses what could be misread: a field that is unknown, missing or repeated, and
 * a value of another type. Checkpoints hold digests of compact output, so that output must never change.
 */
public final class Json {
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .visibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE)
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL))
            .defaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
            .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
            .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .enable(
                    DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS,
                    DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
            .addModule(new RecordFields())
            .build();
    private static final ObjectWriter COMPACT = MAPPER.writer(JsonpCharacterEscapes.instance());
    public static final ObjectWriter PRETTY = COMPACT.with(new TwoSpaces());

    private Json() {}

    public static String write(Object value) {
        return write(value, COMPACT);
    }

    public static String writePretty(Object value) {
        return writePretty(value, PRETTY);
    }

    /** For a format that needs {@link #PRETTY} with other features. */
    public static String writePretty(Object value, ObjectWriter writer) {
        // Jackson puts a space in an empty list or object.
        return write(value, writer).replaceAll("(?m)([\\[{]) ([\\]}],?)$", "$1$2") + "\n";
    }

    private static String write(Object value, ObjectWriter writer) {
        try {
            return writer.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new IllegalStateException(e);
        }
    }

    public static ObjectNode toTree(Object value) {
        return MAPPER.valueToTree(value);
    }

    /** Parses a JSON object; {@code what} names the text in messages. */
    public static ObjectNode parse(String text, String what) {
        if (parseValue(text, what) instanceof ObjectNode object) {
            return object;
        }
        throw new BadInputException(what + " is not a JSON object");
    }

    public static JsonNode parseValue(String text, String what) {
        // From bytes, Jackson skips a byte order mark.
        try (JsonParser in = MAPPER.createParser(text.getBytes(UTF_8))) {
            try {
                JsonNode tree = MAPPER.readTree(in);
                require(tree != null && in.nextToken() == null, "%s is not valid JSON: it must hold one value", what);
                return requireNonNull(tree);
            } catch (MismatchedInputException e) {
                throw new BadInputException(
                        what + " has the field " + in.getParsingContext().pathAsPointer() + " twice", e);
            }
        } catch (IOException e) {
            JsonLocation at = e instanceof JsonProcessingException syntax ? syntax.getLocation() : null;
            String place = at == null ? "" : " at line " + at.getLineNr() + " column " + at.getColumnNr();
            throw new BadInputException(what + " is not valid JSON" + place, e);
        }
    }

    /** One field of valid JSON, in compact form. Numbers keep their text, since Java releases print some doubles differently. */
    public static String compactField(String text, String field) {
        StringWriter compact = new StringWriter();
        try (JsonParser in = new FilteringParserDelegate(
                        MAPPER.createParser(text.getBytes(UTF_8)),
                        new JsonPointerBasedFilter("/" + field),
                        TokenFilter.Inclusion.ONLY_INCLUDE_ALL,
                        false);
                JsonGenerator out = COMPACT.createGenerator(compact)) {
            while (in.nextToken() != null) {
                if (in.currentToken().isNumeric()) {
                    out.writeNumber(in.getText());
                } else {
                    out.copyCurrentEvent(in);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return compact.toString();
    }

    public static ObjectReader reader(Class<?> type) {
        return MAPPER.readerFor(type);
    }

    public static <T> T read(String text, Class<T> type, String what) {
        return read(parse(text, what), type, what);
    }

    /** For what a run has measured, where "NaN" and "Infinity" are numbers too. */
    public static <T> T readMeasured(JsonNode tree, Class<T> type, String what) {
        return read(tree, type, reader(type).withAttribute(RecordFields.ANY_DOUBLE, true), what);
    }

    public static <T> T read(JsonNode tree, Class<T> type, String what) {
        return read(tree, type, reader(type), what);
    }

    /** For a format that needs a {@link #reader} with other features. */
    public static <T> T read(JsonNode tree, Class<T> type, ObjectReader reader, String what) {
        require(!tree.isNull(), "%s is null, not an object", what);
        try {
            return type.cast(reader.readValue(tree));
        } catch (IOException | BadInputException e) {
            throw new BadInputException(what + ": " + JsonErrors.explain(e, tree, reader), e);
        }
    }

    /** Checks the "format" and "version" fields that open every stored document. */
    public static void requireFormat(JsonNode tree, String format, int newestVersion, String what) {
        JsonNode name = tree.get("format");
        require(
                name != null && name.asText().equals(format),
                "%s is not in the format \"%s\": its \"format\" field is %s",
                what,
                format,
                name == null ? "missing" : name);
        JsonNode version = tree.get("version");
        require(
                version != null && version.toString().matches("[1-9]\\d{0,8}"),
                "%s has no valid \"version\": it is %s, not a whole number such as 1",
                what,
                version == null ? "missing" : version);
        require(
                requireNonNull(version).asInt() <= newestVersion,
                "%s has format version %s, but this Ringfire reads up to %d; upgrade Ringfire",
                what,
                version,
                newestVersion);
    }

    private static final class TwoSpaces extends DefaultPrettyPrinter {
        TwoSpaces() {
            indentArraysWith(new DefaultIndenter("  ", "\n"));
            indentObjectsWith(new DefaultIndenter("  ", "\n"));
            _objectFieldValueSeparatorWithSpaces = ": ";
        }

        @Override
        public TwoSpaces createInstance() {
            return new TwoSpaces();
        }
    }
}
