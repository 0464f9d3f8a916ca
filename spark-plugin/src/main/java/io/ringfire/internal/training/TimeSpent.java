package io.ringfire.internal.training;

import io.ringfire.internal.cluster.RankFigures;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** Where the time in an attempt's training steps went, in seconds, as the mean over its ranks. */
public record TimeSpent(double data, double compute, double waiting) {
    /** Empty if they made no step. */
    public static Optional<TimeSpent> of(List<RankFigures> ranks) {
        ToDoubleFunction<ToDoubleFunction<RankFigures>> mean =
                figure -> ranks.stream().mapToDouble(figure).average().orElse(0);
        return Optional.of(new TimeSpent(
                        mean.applyAsDouble(rank -> rank.timing().data()),
                        mean.applyAsDouble(
                                rank -> rank.timing().compute() - rank.timing().data()),
                        mean.applyAsDouble(RankFigures::waitSeconds)))
                .filter(time -> time.total() > 0);
    }

    private double total() {
        return data + compute + waiting;
    }

    String describe() {
        return String.format(
                Locale.ROOT,
                "The steps took %.1f s: %.0f%% for data, %.0f%% computing and %.0f%% waiting for the ring",
                total(),
                100 * data / total(),
                100 * compute / total(),
                100 * waiting / total());
    }

    /** For the command line's JSON. */
    public Map<String, Double> fields() {
        Map<String, Double> fields = new LinkedHashMap<>();
        fields.put("data_seconds", data);
        fields.put("compute_seconds", compute);
        fields.put("wait_seconds", waiting);
        fields.replaceAll((name, seconds) -> Math.round(1e3 * seconds) / 1e3);
        return fields;
    }
}
