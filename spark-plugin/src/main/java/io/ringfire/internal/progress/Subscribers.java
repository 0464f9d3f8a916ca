package io.ringfire.internal.progress;

import java.util.List;
import java.util.Map;

/**
 * Who is told of a fit's progress.
 *
 * @param direct is called on the fit's own thread, which waits for it and fails with it
 * @param params settings to report that only the caller knows, such as the name of the data
 */
public record Subscribers(FitListener direct, List<FitObserver> observers, Map<String, String> params) {}
