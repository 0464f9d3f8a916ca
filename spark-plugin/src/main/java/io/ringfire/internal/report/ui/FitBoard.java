package io.ringfire.internal.report.ui;

import io.ringfire.internal.progress.FitObserver;
import io.ringfire.internal.progress.RunRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;

/** The fits that one Spark application's tab shows: all running ones, and the most recent finished ones. */
public final class FitBoard {
    private static final int MAX_ENDED = 50;

    private static final Map<SparkContext, FitBoard> BOARDS = new ConcurrentHashMap<>();

    /** The newest comes first. */
    private final Deque<Supplier<RunRecord>> fits = new ArrayDeque<>();

    private FitBoard() {}

    static FitBoard open(SparkContext context) {
        return BOARDS.computeIfAbsent(context, key -> new FitBoard());
    }

    public static void close(SparkContext context) {
        BOARDS.remove(context);
    }

    /** Puts a fit on the application's board, if it has the tab. */
    public static Optional<FitObserver> observer(SparkContext context) {
        return Optional.ofNullable(BOARDS.get(context)).map(board -> new FitObserver() {
            @Override
            public void onOpen(Supplier<RunRecord> live) {
                board.add(live);
            }
        });
    }

    private synchronized void add(Supplier<RunRecord> fit) {
        fits.addFirst(fit);
        fits.removeAll(fits.stream()
                .filter(one -> one.get().state().isOver())
                .skip(MAX_ENDED)
                .toList());
    }

    synchronized List<RunRecord> now() {
        return fits.stream().map(Supplier::get).toList();
    }
}
