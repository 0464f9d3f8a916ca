package io.ringfire.internal.planner.layout;

import io.ringfire.internal.common.MayBeAbsent;
import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The sums over rows of the {@link Objective.Terms}.
 *
 * @param count absent where it equals the weight
 */
public record Totals(
        double loss,
        double first,
        double second,
        double weight,
        @MayBeAbsent @Nullable Double count) implements Serializable {
    public static final Totals ZERO = new Totals(0, 0, 0, 0, null);

    public Totals {
        count = count != null && count == weight ? null : count;
    }

    public static Totals of(double[] sums) {
        return new Totals(
                sums[StepReport.LOSS],
                sums[StepReport.FIRST],
                sums[StepReport.SECOND],
                sums[StepReport.WEIGHT],
                sums[StepReport.COUNT]);
    }

    private double counted() {
        return count == null ? weight : count;
    }

    public double[] toArray() {
        return new double[] {loss, first, second, weight, counted()};
    }

    public Totals plus(Totals more) {
        return new Totals(
                loss + more.loss,
                first + more.first,
                second + more.second,
                weight + more.weight,
                counted() + more.counted());
    }

    public double meanLoss() {
        return mean(loss, weight);
    }

    public Map<String, Double> metrics(Objective objective) {
        return objective.metrics(mean(first, counted()), mean(second, counted()));
    }

    /** Rows that all weigh nothing have means of 0, but a NaN among them still shows. */
    private static double mean(double sum, double weight) {
        return weight == 0 ? sum : sum / weight;
    }
}
