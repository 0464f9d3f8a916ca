package io.ringfire.internal.planner.layout;

import java.io.Serializable;
import java.util.Map;

/** Weighted sums over rows: of the loss, of the {@link Objective}'s two metrics, and of the weights themselves. */
public record Totals(double loss, double first, double second, double weight) implements Serializable {
    public static final Totals ZERO = new Totals(0, 0, 0, 0);

    public static Totals of(double[] sums) {
        return new Totals(
                sums[StepReport.LOSS], sums[StepReport.FIRST], sums[StepReport.SECOND], sums[StepReport.WEIGHT]);
    }

    public double[] toArray() {
        return new double[] {loss, first, second, weight};
    }

    public Totals plus(Totals more) {
        return new Totals(loss + more.loss, first + more.first, second + more.second, weight + more.weight);
    }

    public double meanLoss() {
        return mean(loss);
    }

    public Map<String, Double> metrics(Objective objective) {
        return objective.metrics(mean(first), mean(second));
    }

    /** Rows that all weigh nothing have means of 0, but a NaN among them still shows. */
    private double mean(double sum) {
        return weight == 0 ? sum : sum / weight;
    }
}
