package io.ringfire.internal.datasets.arrow;

import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.util.List;
import java.util.Set;

/** A value in another program's JSON. A missing one has no members and no items; one of the wrong kind is refused. */
record ForeignJson(String source, JsonElement value) {
    static ForeignJson parse(String source, String text) {
        try {
            return new ForeignJson(source, JsonParser.parseString(text));
        } catch (JsonParseException e) {
            throw ArrowFormatException.damaged(source + " is not valid JSON");
        }
    }

    ForeignJson get(String key) {
        JsonElement member = value.isJsonObject() ? value.getAsJsonObject().get(key) : null;
        return new ForeignJson(source, member == null ? JsonNull.INSTANCE : member);
    }

    Set<String> keys() {
        return value.isJsonObject() ? value.getAsJsonObject().keySet() : Set.of();
    }

    List<ForeignJson> items() {
        if (value.isJsonNull()) {
            return List.of();
        }
        expect(value.isJsonArray(), "a list");
        return value.getAsJsonArray().asList().stream()
                .map(item -> new ForeignJson(source, item))
                .toList();
    }

    boolean is(String text) {
        return value.isJsonPrimitive() && value.getAsString().equals(text);
    }

    String text() {
        expect(value.isJsonPrimitive(), "a name");
        return value.getAsString();
    }

    int count() {
        expect(value.isJsonPrimitive() && value.getAsString().matches("\\d{1,9}"), "a count");
        return Integer.parseInt(value.getAsString());
    }

    private void expect(boolean holds, String kind) {
        if (!holds) {
            // Printing a nested value would recurse as deep as the file likes.
            String found = value.isJsonArray() || value.isJsonObject() ? "a nested value" : value.toString();
            throw ArrowFormatException.damaged("%s has %.80s in place of %s".formatted(source, found, kind));
        }
    }
}
