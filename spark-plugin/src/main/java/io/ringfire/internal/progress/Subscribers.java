package io.ringfire.internal.progress;

import io.ringfire.spark.TrainingListener;
import java.util.List;
import java.util.Map;

/**
 * Whom the caller of a fit wants told.
 *
 * @param direct is called on the fit's own thread, which waits for it and fails with it
 * @param params what the caller knows beyond the fit's options, such as the name of the data
 */
public record Subscribers(FitListener direct, List<TrainingListener> listeners, Map<String, String> params) {
    public static Subscribers of(FitListener direct, Map<String, String> params) {
        return new Subscribers(direct, List.of(), params);
    }
}
