package io.ringfire.internal.report.html;

import io.ringfire.internal.data.Labels;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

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
    private final Labels.Kind kind;

    final List<RowOutcome> kept = new ArrayList<>();

    /** For a regressor: some of the rows that have a label. */
    final List<RowOutcome> sample = new ArrayList<>();

    /** For a classifier: the rows, or the pixels, in each {@link #cell} that has any. */
    final Map<Long, Long> cells = new HashMap<>();

    long labelled;
    long unlabelled;
    long invalid;

    /** For a regressor: the sum over rows of the mean squared error. */
    double squares;

    OutcomeStats(Keep keep, int limit, Labels.Kind kind) {
        this.keep = keep;
        this.limit = limit;
        this.kind = kind;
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
        LongConsumer count = cell -> cells.merge(cell, 1L, Long::sum);
        IntToLongFunction pair = i -> cell((int) outcome.truth[i], (int) outcome.guess[i]);
        switch (kind) {
            case CLASS -> count.accept(pair.applyAsLong(0));
            case MASK -> MaskOutcomes.counted(outcome.truth).mapToLong(pair).forEach(count);
            case CLASS_SET ->
                IntStream.range(0, outcome.truth.length)
                        .mapToLong(i -> ClassSetOutcomes.cell(outcome, i))
                        .forEach(count);
            case NUMBERS -> {
                squares += outcome.error;
                insert(sample, outcome.bare(), BY_HASH, SAMPLE);
            }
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
