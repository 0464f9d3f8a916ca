package io.ringfire.internal.datasets.arrow;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.internal.common.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A value in JSON that another program wrote. A missing value reads as empty, and a value of the wrong type is refused.
 */
record ForeignJson(String source, JsonNode value) {
    static ForeignJson parse(String source, String text) {
        try {
            // Python writes NaN as a bare word.
            return new ForeignJson(
                    source,
                    Json.reader(JsonNode.class)
                            .with(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                            .readTree(text.getBytes(UTF_8)));
        } catch (IOException e) {
            throw ArrowFormatException.damaged(source + " is not valid JSON");
        }
    }

    ForeignJson get(String key) {
        return new ForeignJson(source, value.path(key));
    }

    Set<String> keys() {
        return value.properties().stream().map(Map.Entry::getKey).collect(Collectors.toSet());
    }

    List<ForeignJson> items() {
        expect(value.isArray() || value.isNull() || value.isMissingNode(), "a list");
        return IntStream.range(0, value.size())
                .mapToObj(i -> new ForeignJson(source, value.get(i)))
                .toList();
    }

    boolean is(String text) {
        return value.asText().equals(text);
    }

    String text() {
        expect(value.isValueNode() && !value.isNull(), "a name");
        return value.asText();
    }

    int count() {
        expect(value.asText().matches("\\d{1,9}"), "a count");
        return Integer.parseInt(value.asText());
    }

    private void expect(boolean holds, String kind) {
        if (!holds) {
            // Printing a nested value would recurse as deep as the file likes.
            String found =
                    value.isContainerNode() ? "a nested value" : value.isMissingNode() ? "nothing" : value.toString();
            throw ArrowFormatException.damaged("%s has %.80s in place of %s".formatted(source, found, kind));
        }
    }
}
