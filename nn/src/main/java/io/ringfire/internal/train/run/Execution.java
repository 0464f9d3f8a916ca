package io.ringfire.internal.train.run;

import io.ringfire.internal.planner.layout.PlanOptions;
import java.io.Serializable;
import java.util.List;

/**
 * How a run is executed. These settings affect its speed and rounding, but not its mathematics.
 *
 * @param cuts the layers after which the network is cut into {@link Stages}
 * @param tune whether to time the device's convolution engines, and take the fastest
 */
public record Execution(List<String> cuts, boolean tune, PlanOptions planning) implements Serializable {
    public static final Execution DEFAULT = new Execution(List.of(), false, PlanOptions.DEFAULT);

    public Execution {
        cuts = List.copyOf(cuts);
    }
}
