package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import io.ringfire.internal.common.MayBeAbsent;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One feature that is taken from a table's column, with what training found of it. It encodes a value as one number.
 *
 * @param knots for a number: rising values of the training data. A number's code is its position among them
 * @param categories for a category: those that have an id, from {@link #FIRST_ID} on
 */
public record TableField(
        String column,
        Part part,
        @MayBeAbsent(otherwise = "[]") List<Double> knots,
        @MayBeAbsent(otherwise = "[]") List<String> categories)
        implements Serializable {
    /** The code of a number that is null or NaN. */
    public static final int MISSING = -1;

    /** The id of a category that was rare or absent in training. */
    public static final int OTHER_ID = 0;

    public static final int NULL_ID = 1;
    public static final int FIRST_ID = 2;

    /** What is taken from the column. A date or a timestamp gives the last four, in UTC. */
    public enum Part {
        NUMBER,
        CATEGORY,
        TIME,
        MONTH,
        WEEKDAY,
        HOUR;

        public boolean isNumber() {
            return this == NUMBER || this == TIME;
        }
    }

    public TableField {
        List<Double> rising = List.copyOf(knots);
        knots = rising;
        List<String> sorted = List.copyOf(categories);
        categories = sorted;
        require(
                IntStream.range(1, sorted.size())
                        .allMatch(i -> sorted.get(i - 1).compareTo(sorted.get(i)) < 0),
                "the categories of the column '%s' must be sorted",
                column);
        require(
                part.isNumber()
                        ? !knots.isEmpty()
                                && IntStream.range(1, knots.size()).allMatch(i -> rising.get(i - 1) < rising.get(i))
                        : knots.isEmpty(),
                "the field of the column '%s' needs rising knots if it is a number, and none otherwise",
                column);
    }

    /** From 0 to the last knot's index. Beyond the training data's range it stays at the end. */
    public double code(double value) {
        if (Double.isNaN(value)) {
            return MISSING;
        }
        int found = Collections.binarySearch(knots, value + 0.0);
        int above = -found - 1;
        if (found >= 0 || above == 0 || above == knots.size()) {
            return found >= 0 ? found : Math.max(0, above - 1);
        }
        return above - 1 + (value - knots.get(above - 1)) / (knots.get(above) - knots.get(above - 1));
    }

    /** The number that has that code. */
    public double number(double code) {
        int below = (int) code;
        return code == below
                ? knots.get(below)
                : knots.get(below) + (code - below) * (knots.get(below + 1) - knots.get(below));
    }
}
