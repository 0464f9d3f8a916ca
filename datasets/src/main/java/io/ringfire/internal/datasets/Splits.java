package io.ringfire.internal.datasets;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * The splits found at a path. They are kept apart so that training and test data are never mixed by accident.
 *
 * @param byName in order of name; data that is not divided has the one name {@link #UNDIVIDED}
 */
public record Splits<T>(Path source, Map<String, T> byName) {
    public static final String UNDIVIDED = "";

    public Splits {
        byName = Collections.unmodifiableMap(new TreeMap<>(byName));
    }

    /** The split that a word such as "val" or "Testing" usually means. */
    public static Optional<String> meaning(String word) {
        return switch (word.toLowerCase(Locale.ROOT)) {
            case "train", "training" -> Optional.of(Split.TRAIN);
            case "val", "valid", "validation" -> Optional.of(Split.VALIDATION);
            case "test", "testing" -> Optional.of(Split.TEST);
            default -> Optional.empty();
        };
    }

    /** The named split; or, given null, the only one. */
    public T select(@Nullable String name) {
        if (name == null) {
            if (byName.size() != 1) {
                throw new DataException(
                        "%s holds the splits %s; name the one to read".formatted(source, byName.keySet()));
            }
            return byName.values().iterator().next();
        }
        T found = byName.get(byName.containsKey(name) ? name : meaning(name).orElse(name));
        if (found == null) {
            throw new DataException(
                    byName.containsKey(UNDIVIDED)
                            ? "%s is not divided into splits, so it has no '%s'; name no split".formatted(source, name)
                            : "%s has no split '%s'; name one of %s".formatted(source, name, byName.keySet()));
        }
        return found;
    }
}
