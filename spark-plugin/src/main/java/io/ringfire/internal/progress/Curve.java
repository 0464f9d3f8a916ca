package io.ringfire.internal.progress;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** A fit's per-step values in bounded memory. When there are too many points, neighbouring ones are merged. */
public final class Curve {
    static final int MAX_POINTS = 2048;

    /** The sums over {@code count} steps, of which {@code step} is the last. */
    public record Point(
            long step, long count, long rows, double lossSum, double rateSum, double paceSum, double seconds)
            implements Serializable {
        public double loss() {
            return lossSum / rows;
        }

        public double learningRate() {
            return rateSum / count;
        }

        public double rowsPerSecond() {
            return paceSum / count;
        }

        public Point plus(Point later) {
            return new Point(
                    later.step,
                    count + later.count,
                    rows + later.rows,
                    lossSum + later.lossSum,
                    rateSum + later.rateSum,
                    paceSum + later.paceSum,
                    seconds + later.seconds);
        }
    }

    private List<Point> points = new ArrayList<>();
    private long stepsPerPoint = 1;

    public void add(Point step) {
        int last = points.size() - 1;
        if (last >= 0 && points.get(last).count() < stepsPerPoint) {
            points.set(last, points.get(last).plus(step));
            return;
        }
        if (points.size() == MAX_POINTS) {
            points = merged(points, 2);
            stepsPerPoint *= 2;
        }
        points.add(step);
    }

    /** Each {@code group} neighbours as one. */
    public static List<Point> merged(List<Point> points, int group) {
        List<Point> merged = new ArrayList<>();
        for (int first = 0; first < points.size(); first += group) {
            merged.add(points.subList(first, Math.min(points.size(), first + group)).stream()
                    .reduce(Point::plus)
                    .orElseThrow());
        }
        return merged;
    }

    /** Forgets the steps that a retry will do again. */
    void rewindTo(long step) {
        points.removeIf(point -> point.step() > step);
    }

    public List<Point> points() {
        return List.copyOf(points);
    }
}
