package io.ringfire.internal.report.html;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What displays keep of a model's verdicts on any number of rows. Each task fills one, and they are added up. */
final class Tally implements Serializable {
    private static final long serialVersionUID = 1L;

    private static final int SAMPLE = 600;
    private static final Comparator<Verdict> BY_HASH = Comparator.comparingLong(verdict -> verdict.hash);

    /** Which rows are kept with their inputs. */
    enum Keep {
        FIRST,
        WORST
    }

    private final Keep keep;
    private final int limit;
    private final boolean classifies;

    final List<Verdict> kept = new ArrayList<>();

    /** For a regressor: some of the rows that have a label. */
    final List<Verdict> sample = new ArrayList<>();

    /** For a classifier: the rows in each {@link #cell} that has any. */
    final Map<Long, Long> cells = new HashMap<>();

    long labelled;
    long unlabelled;
    long invalid;

    /** For a regressor: the sum over rows of the mean squared error. */
    double squares;

    Tally(Keep keep, int limit, boolean classifies) {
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

    void add(Verdict verdict) {
        offer(verdict);
        if (verdict.truth.length == 0) {
            unlabelled++;
            return;
        }
        labelled++;
        if (classifies) {
            cells.merge(cell((int) verdict.truth[0], (int) verdict.guess[0]), 1L, Long::sum);
        } else {
            squares += verdict.error;
            insert(sample, verdict.bare(), BY_HASH, SAMPLE);
        }
    }

    Tally plus(Tally later) {
        later.kept.forEach(this::offer);
        later.sample.forEach(verdict -> insert(sample, verdict, BY_HASH, SAMPLE));
        later.cells.forEach((cell, rows) -> cells.merge(cell, rows, Long::sum));
        labelled += later.labelled;
        unlabelled += later.unlabelled;
        invalid += later.invalid;
        squares += later.squares;
        return this;
    }

    private void offer(Verdict verdict) {
        if (keep == Keep.WORST && verdict.error > 0) {
            insert(kept, verdict, Verdict.WORST_FIRST, limit);
        } else if (keep == Keep.FIRST && kept.size() < limit) {
            kept.add(verdict);
        }
    }

    private static void insert(List<Verdict> sorted, Verdict verdict, Comparator<Verdict> order, int limit) {
        int found = Collections.binarySearch(sorted, verdict, order);
        sorted.add(found < 0 ? -found - 1 : found, verdict);
        if (sorted.size() > limit) {
            sorted.remove(limit);
        }
    }
}
