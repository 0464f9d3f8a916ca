package io.ringfire.internal.graph;

import io.ringfire.internal.common.BadInputException;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;

/** An input's standardisation: for each channel, {@code (value - mean) / deviation}. */
public record Scaling(List<Double> mean, List<Double> deviation) implements Serializable {
    public Scaling {
        mean = List.copyOf(mean);
        deviation = List.copyOf(deviation);
        BadInputException.require(
                mean.size() == deviation.size()
                        && mean.stream().allMatch(Double::isFinite)
                        && deviation.stream().allMatch(value -> value > 0 && Double.isFinite(value)),
                "each channel needs a finite mean and a deviation above 0, not %s and %s",
                mean,
                deviation);
    }

    /** The same for every channel. */
    public static Scaling uniform(int channels, double mean, double deviation) {
        return new Scaling(Collections.nCopies(channels, mean), Collections.nCopies(channels, deviation));
    }
}
