package io.ringfire.internal.data;

import java.io.Serializable;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * The one rule by which a label column meets a list of classes: a class is its name. A string, a boolean and a whole
 * number are their own names, and a number in a column with class names in its metadata stands for one of those.
 */
public final class LabelNames implements Serializable {
    /** Hugging Face's label for a row that has none. */
    private static final String UNLABELLED = "-1";

    private static final Pattern WHOLE = Pattern.compile("0|-?[1-9]\\d{0,17}");

    private final boolean text;
    private final boolean flags;
    /** From the metadata. Empty also where those names are only the numbers themselves. */
    private final List<String> own;

    private final int declared;

    public LabelNames(StructField column) {
        text = column.dataType() instanceof StringType;
        flags = column.dataType().equals(DataTypes.BooleanType);
        List<String> named = text || flags ? List.of() : LabelCodec.namesInMetadata(column);
        own = LabelCodec.areNumerals(named) ? List.of() : named;
        declared = named.size();
    }

    public List<String> own() {
        return own;
    }

    public boolean arePlainNumbers() {
        return !text && !flags && own.isEmpty();
    }

    /** Whether all classes are named by whole numbers, but not by their own positions. */
    public static boolean areOtherNumbers(List<String> classes) {
        return classes.stream().allMatch(WHOLE.asMatchPredicate()) && !LabelCodec.areNumerals(classes);
    }

    /** Null for a null, a fraction, and a number that the metadata has no name for. */
    public @Nullable String of(@Nullable Object label) {
        if (!(label instanceof Number number)) {
            return label == null ? null : label.toString();
        }
        long whole = number.longValue();
        if ((double) whole != number.doubleValue()) {
            return null;
        }
        return own.isEmpty() ? Long.toString(whole) : whole >= 0 && whole < own.size() ? own.get((int) whole) : null;
    }

    /** Whether the label says that its row has none. */
    public boolean isMissing(@Nullable Object label, List<String> classes) {
        return label == null
                || (label instanceof Number number
                        && number.doubleValue() == -1
                        && !(own.isEmpty() && classes.contains(UNLABELLED)));
    }

    /** The classes of training data for which none were given. */
    List<String> classes(Set<String> found, boolean numbersAreNames) {
        if (text) {
            return found.stream().sorted().toList();
        }
        if (flags || !own.isEmpty()) {
            return flags ? List.of("false", "true") : own;
        }
        if (numbersAreNames && declared == 0) {
            return found.stream().sorted(Comparator.comparing(Long::valueOf)).toList();
        }
        return LabelCodec.numerals(declared > 0 ? declared : Math.max(2, countUpTo(found)));
    }

    /** The classes, followed by those of held-out data that are not among them. */
    List<String> extend(List<String> classes, Set<String> found) {
        if (arePlainNumbers() && LabelCodec.areNumerals(classes)) {
            return LabelCodec.numerals(Math.max(classes.size(), countUpTo(found)));
        }
        if (goesByPosition(found, classes, false)) {
            return classes;
        }
        Set<String> known = Set.copyOf(classes);
        return Stream.concat(
                        classes.stream(),
                        found.stream()
                                .filter(name ->
                                        !known.contains(name) && !(arePlainNumbers() && name.equals(UNLABELLED)))
                                .sorted())
                .toList();
    }

    private static int countUpTo(Set<String> numbers) {
        return 1
                + (int) numbers.stream()
                        .mapToLong(Long::parseLong)
                        .filter(number -> number < LabelCodec.MAX_CLASSES)
                        .max()
                        .orElse(0);
    }

    /**
     * The class of each name. Labels go by position only where their names cannot be meant: see {@link #goesByPosition}.
     *
     * @param found the names that occur in the data
     */
    Map<String, Integer> match(Set<String> found, List<String> classes, boolean mayRename) {
        Map<String, Integer> indices = new HashMap<>();
        (goesByPosition(found, classes, mayRename) ? positions(classes.size()) : classes)
                .forEach(name -> indices.put(name, indices.size()));
        return indices;
    }

    /**
     * Numbers and booleans do if more of them are positions than names, as 0 and 1 are for "cat" and "dog". A column with
     * names of its own does if the classes have no names, or with {@code mayRename} if they replace all of its names.
     */
    boolean goesByPosition(Set<String> found, List<String> classes, boolean mayRename) {
        if (!own.isEmpty()) {
            return Collections.disjoint(Set.copyOf(own), classes)
                    && (LabelCodec.areNumerals(classes) || (mayRename && own.size() == classes.size()));
        }
        return !text
                && positions(classes.size()).stream().filter(found::contains).count()
                        > classes.stream().filter(found::contains).count();
    }

    /** The names that could occur, for where the data cannot be looked at. */
    Set<String> possible(List<String> classes) {
        return Stream.concat(
                        positions(classes.size()).stream(),
                        classes.stream()
                                .filter(name -> !flags && WHOLE.matcher(name).matches()))
                .collect(Collectors.toSet());
    }

    private List<String> positions(int classes) {
        List<String> all = flags ? List.of("false", "true") : own.isEmpty() ? LabelCodec.numerals(classes) : own;
        return all.subList(0, Math.min(classes, all.size()));
    }
}
