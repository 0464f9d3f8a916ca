package io.ringfire.internal.datasets;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * The splits found at a path. They are kept apart so that training and test data are never mixed by accident.
 *
 * @param byName in order of name; data that is not divided has the one name {@link #UNDIVIDED}
 */
public record Splits<T>(Path source, Map<String, T> byName) {
    public static final String UNDIVIDED = "";
    private static final Pattern BETWEEN_WORDS = Pattern.compile("\\P{L}+|(?<=\\p{Ll})(?=\\p{Lu})");

    public Splits {
        byName = Collections.unmodifiableMap(new TreeMap<>(byName));
    }

    /** The split that a word such as "val" or "Testing" usually means. */
    public static Optional<String> meaning(String word) {
        return switch (word.toLowerCase(Locale.ROOT).replaceFirst("(set|data)$", "")) {
            case "train", "training" -> Optional.of(Split.TRAIN);
            case "val", "valid", "validation" -> Optional.of(Split.VALIDATION);
            case "test", "testing" -> Optional.of(Split.TEST);
            default -> Optional.empty();
        };
    }

    /** The splits that the words of a name mean, as in "seg_train", "trainingSet" or "test1". */
    public static List<String> meanings(String name) {
        return BETWEEN_WORDS
                .splitAsStream(name)
                .flatMap(word -> meaning(word).stream())
                .distinct()
                .toList();
    }

    /** The files of a table by split, which a word in the name of a file or of a folder above it gives. */
    public static Splits<List<FileStatus>> ofTable(FileTree tree) {
        // In a partitioned table, label=train is a split only if every value of that column names one.
        Set<String> dataColumns = tree.files().stream()
                .flatMap(file -> tree.folders(file).stream())
                .filter(name -> name.contains("=")
                        && meanings(name.substring(name.indexOf('='))).isEmpty())
                .map(name -> name.substring(0, name.indexOf('=') + 1))
                .collect(Collectors.toSet());
        Map<String, List<FileStatus>> bySplit = new TreeMap<>();
        for (FileStatus file : tree.files()) {
            List<String> named = Stream.concat(
                            tree.folders(file).stream(),
                            Stream.of(file.getPath().getName()))
                    .filter(name -> !file.getPath().equals(tree.root())
                            && dataColumns.stream().noneMatch(name::startsWith))
                    .flatMap(name -> meanings(name.substring(name.indexOf('=') + 1)).stream())
                    .distinct()
                    .toList();
            if (named.size() > 1) {
                throw new DataException("%s could be in any of the splits %s; rename it, or give the path of one split"
                        .formatted(file.getPath(), new TreeSet<>(named)));
            }
            bySplit.computeIfAbsent(named.isEmpty() ? UNDIVIDED : named.get(0), split -> new ArrayList<>())
                    .add(file);
        }
        List<FileStatus> loose = bySplit.size() > 1 ? bySplit.remove(UNDIVIDED) : null;
        if (loose != null && !tree.kind().isText()) {
            throw new DataException(
                    "%s holds the splits %s, and %s is in none of them; move that file, or give the path of one split"
                            .formatted(
                                    tree.root(), bySplit.keySet(), loose.get(0).getPath()));
        }
        if (loose != null) {
            // Such as a competition's sample_submission.csv.
            loose.forEach(file -> tree.passOver("in no split", file.getPath()));
        }
        return new Splits<>(tree.root(), bySplit);
    }

    public <R> Splits<R> map(Function<T, R> change) {
        Map<String, R> changed = new HashMap<>();
        byName.forEach((name, split) -> changed.put(name, change.apply(split)));
        return new Splits<>(source, changed);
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
