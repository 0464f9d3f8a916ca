package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.util.List;

/**
 * The mean and population deviation of each channel's finite values, in raw units; both are 0 where it has none.
 *
 * @param nonFinite how many values, over all channels, were NaN or infinite and so left out
 */
public record ColumnStatistics(List<Double> means, List<Double> deviations, long nonFinite) implements Serializable {
    public ColumnStatistics {
        means = List.copyOf(means);
        deviations = List.copyOf(deviations);
    }
}
