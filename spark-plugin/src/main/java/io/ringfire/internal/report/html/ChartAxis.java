package io.ringfire.internal.report.html;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** An axis of a chart: its ends, and the round values between them that get a label. */
record ChartAxis(double low, double high, boolean logarithmic, List<Double> ticks) {
    /** Larger values are left out of charts, so that no difference overflows. */
    static final double LIMIT = 1e300;

    private static final int INTERVALS = 5;

    /** From a round value at or below {@code least} to one at or above {@code most}. */
    static ChartAxis around(double least, double most) {
        double size = Math.max(Math.abs(least), Math.abs(most));
        if (size < 1 / LIMIT) {
            return around(0, 1);
        }
        double margin = most - least < 1e-2 * size ? 1e-2 * size : 0;
        double step = step(most - least + 2 * margin);
        long first = (long) Math.floor((least - margin) / step + 1e-9);
        long last = (long) Math.ceil((most + margin) / step - 1e-9);
        return new ChartAxis(first * step, last * step, false, multiples(first, last, step));
    }

    /** From 0 to exactly {@code most}, with whole numbers as ticks. */
    static ChartAxis counting(int most) {
        double step = Math.max(1, step(most));
        return new ChartAxis(0, most, false, multiples(0, (long) (most / step), step));
    }

    /** Between powers of ten. Both values are above 0. */
    static ChartAxis powers(double least, double most) {
        int first = (int) Math.floor(Math.log10(least));
        int last = Math.max(first + 1, (int) Math.ceil(Math.log10(most)));
        int stride = (last - first - 1) / INTERVALS + 1;
        return new ChartAxis(
                Math.pow(10, first),
                Math.pow(10, last),
                true,
                IntStream.iterate(first, power -> power <= last, power -> power + stride)
                        .mapToObj(power -> Math.pow(10, power))
                        .toList());
    }

    private static double step(double range) {
        double power = Math.pow(10, Math.floor(Math.log10(range / INTERVALS)));
        double share = range / INTERVALS / power;
        return power * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
    }

    private static List<Double> multiples(long first, long last, double step) {
        return LongStream.rangeClosed(first, last).mapToObj(i -> i * step).toList();
    }

    /** 0 at the low end, and 1 at the high one. */
    double place(double value) {
        return logarithmic
                ? (Math.log(value) - Math.log(low)) / (Math.log(high) - Math.log(low))
                : (value - low) / (high - low);
    }
}
