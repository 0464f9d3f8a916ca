package io.ringfire.internal.common;

import com.fasterxml.jackson.core.exc.InputCoercionException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Rewords Jackson's errors, which speak of Java classes, for someone who has edited a file. */
final class JsonErrors {
    private JsonErrors() {}

    static String explain(Exception error, JsonNode tree, ObjectReader reader) {
        JsonNode value = tree;
        String path = "";
        for (JsonMappingException.Reference step : error instanceof JsonMappingException mapping
                ? mapping.getPath()
                : List.<JsonMappingException.Reference>of()) {
            String field = step.getFieldName();
            value = field == null ? value.path(step.getIndex()) : value.path(field);
            path += field == null ? "[" + step.getIndex() + "]" : (path.isEmpty() ? "" : ".") + field;
        }
        Throwable cause = error;
        while (cause.getCause() != null) {
            cause = cause.getCause();
        }
        Class<?> wanted = error instanceof MismatchedInputException mismatch
                ? mismatch.getTargetType()
                : cause instanceof InputCoercionException overflow ? overflow.getTargetType() : null;
        if (wanted == null && !value.isNull()) {
            // A record has refused its values, in words of its own.
            return cause.getMessage() + (path.isEmpty() ? "" : " (in \"" + path + "\")");
        }
        String found = value.isObject() ? "an object" : value.isArray() ? "a list" : value.toString();
        return "%s is %.80s, which is not %s"
                .formatted(
                        path.isEmpty() ? "it" : '"' + path + '"',
                        found,
                        wanted == null ? "allowed" : describe(wanted, reader));
    }

    private static String describe(Class<?> type, ObjectReader reader) {
        if (type.isEnum()) {
            boolean byString = reader.isEnabled(DeserializationFeature.READ_ENUMS_USING_TO_STRING);
            return "one of "
                    + Arrays.stream(type.getEnumConstants())
                            .map(each -> byString ? each.toString() : ((Enum<?>) each).name())
                            .toList();
        }
        return switch (type.getSimpleName().toLowerCase(Locale.ROOT)) {
            case "int", "integer", "long" -> "a whole number in range";
            case "double" -> "a number";
            case "boolean" -> "true or false";
            case "string" -> "a string";
            default -> List.class.isAssignableFrom(type) ? "a list" : "an object";
        };
    }
}
