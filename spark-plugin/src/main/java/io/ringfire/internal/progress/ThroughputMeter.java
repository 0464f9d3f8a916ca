package io.ringfire.internal.progress;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Measures rows a second over recent steps. A single step's time is unreliable, because a rank reads its results a few
 * steps late, and reads an epoch's last few all at once.
 */
public final class ThroughputMeter {
    private static final int STEPS = 32;

    private record Lap(int rows, double seconds) {}

    private final Deque<Lap> laps = new ArrayDeque<>();

    public double after(int rows, double seconds) {
        laps.add(new Lap(rows, seconds));
        if (laps.size() > STEPS) {
            laps.remove();
        }
        double time = laps.stream().mapToDouble(Lap::seconds).sum();
        return time > 0 ? laps.stream().mapToLong(Lap::rows).sum() / time : 0;
    }
}
