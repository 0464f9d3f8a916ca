package io.ringfire.internal.train.run;

import io.ringfire.internal.common.MayBeAbsent;
import io.ringfire.internal.planner.layout.Totals;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * How far a run has come: the steps done, the sums of the epoch under way, and the finished epochs.
 *
 * @param engines what tuning has chosen, which a resumed run needs for the same bits; see {@link Backend#tune}
 */
public record Progress(
        long step,
        long rows,
        Totals totals,
        double seconds,
        List<EpochResult> epochs,
        @MayBeAbsent(otherwise = "{}") Map<Long, String> engines)
        implements Serializable {
    public static final Progress START = new Progress(0, 0, Totals.ZERO, 0, List.of(), Map.of());

    public Progress {
        epochs = List.copyOf(epochs);
        engines = Collections.unmodifiableMap(new TreeMap<>(engines));
    }

    public Progress withEngines(Map<Long, String> chosen) {
        return new Progress(step, rows, totals, seconds, epochs, chosen);
    }

    public Progress plusStep(int stepRows, Totals stepTotals, double stepSeconds) {
        return new Progress(step + 1, rows + stepRows, totals.plus(stepTotals), seconds + stepSeconds, epochs, engines);
    }

    public Progress plusEpoch(EpochResult epoch) {
        return new Progress(
                step,
                0,
                Totals.ZERO,
                0,
                Stream.concat(epochs.stream(), Stream.of(epoch)).toList(),
                engines);
    }
}
