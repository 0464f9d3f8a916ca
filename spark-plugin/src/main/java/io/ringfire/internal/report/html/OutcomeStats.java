package io.ringfire.internal.report.html;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A fixed-size summary of a model's predictions on any number of rows. Each task fills one, and the driver merges them.
 */
final class OutcomeStats implements Serializable {
    private static final int SAMPLE = 600;
    private static final Comparator<RowOutcome> BY_HASH = Comparator.comparingLong(outcome -> outcome.hash);

    /** Which rows are kept with their inputs. */
    enum Keep {
        FIRST,
        WORST
    }

    private final Keep keep;
    private final int limit;
    private final boolean classifies;

    final List<RowOutcome> kept = new ArrayList<>();

    /** For a regressor: some of the rows that have a label. */
    final List<RowOutcome> sample = new ArrayList<>();

    /** For a classifier: the rows in each {@link #cell} that has any. */
    final Map<Long, Long> cells = new HashMap<>();

    long labelled;
    long unlabelled;
    long invalid;

    /** For a regressor: the sum over rows of the mean squared error. */
    double squares;

    OutcomeStats(Keep keep, int limit, boolean classifies) {
        this.keep = keep;
        this.limit = limit;
        this.classifies = classifies;
    }

    static long cell(int truth, int guess) {
        return (long) truth << Integer.SIZE | guess;
    }

    static int truthOf(long cell) {
        return (int) (cell >> Integer.SIZE);
    }

    static int guessOf(long cell) {
        return (int) cell;
    }

    void add(RowOutcome outcome) {
        offer(outcome);
        if (outcome.truth.length == 0) {
            unlabelled++;
            return;
        }
        labelled++;
        if (classifies) {
            cells.merge(cell((int) outcome.truth[0], (int) outcome.guess[0]), 1L, Long::sum);
        } else {
            squares += outcome.error;
            insert(sample, outcome.bare(), BY_HASH, SAMPLE);
        }
    }

    OutcomeStats plus(OutcomeStats later) {
        later.kept.forEach(this::offer);
        later.sample.forEach(outcome -> insert(sample, outcome, BY_HASH, SAMPLE));
        later.cells.forEach((cell, rows) -> cells.merge(cell, rows, Long::sum));
        labelled += later.labelled;
        unlabelled += later.unlabelled;
        invalid += later.invalid;
        squares += later.squares;
        return this;
    }

    private void offer(RowOutcome outcome) {
        if (keep == Keep.WORST && outcome.error > 0) {
            insert(kept, outcome, RowOutcome.WORST_FIRST, limit);
        } else if (keep == Keep.FIRST && kept.size() < limit) {
            kept.add(outcome);
        }
    }

    private static void insert(List<RowOutcome> sorted, RowOutcome outcome, Comparator<RowOutcome> order, int limit) {
        int found = Collections.binarySearch(sorted, outcome, order);
        sorted.add(found < 0 ? -found - 1 : found, outcome);
        if (sorted.size() > limit) {
            sorted.remove(limit);
        }
    }
}
