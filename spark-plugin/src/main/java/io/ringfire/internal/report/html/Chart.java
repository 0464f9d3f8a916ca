package io.ringfire.internal.report.html;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Lines and dots over two axes, as SVG. A value that is not finite leaves a gap, and the caption says so. */
final class Chart {
    private static final int WIDTH = 300;
    private static final int HEIGHT = 196;
    private static final int LEFT = 46;
    private static final int RIGHT = WIDTH - 8;
    private static final int TOP = 10;
    private static final int BOTTOM = HEIGHT - 34;
    private static final int COLOURS = 4;

    /** A line of more points than this gets no dots. */
    private static final int MAX_DOTS = 40;

    /** Values that differ by a larger factor get a logarithmic axis, where one is allowed. */
    private static final double WIDE_RANGE = 200;

    enum Mark {
        LINE,
        /** A line behind the others. */
        FAINT,
        /** A line whose points can be hovered over. */
        DOTTED,
        /** Points with no line. */
        CLOUD,
        /** A dashed line to compare with. */
        GUIDE
    }

    /** What the vertical axis holds. */
    enum Values {
        ANY,
        FROM_ZERO,
        /** From 0 to 1, shown as percentages. */
        SHARES,
        /** May span many powers of ten. */
        ERRORS
    }

    record Dot(double x, double y) {
        boolean isDrawn() {
            return Math.abs(x) <= ChartAxis.LIMIT && Math.abs(y) <= ChartAxis.LIMIT;
        }
    }

    /** One with no name is not in the legend. */
    private record Series(String name, int colour, Mark mark, List<Dot> dots) {
        String style() {
            return "rf-c" + colour % COLOURS + " rf-" + TextFormat.of(mark);
        }
    }

    private final String title;
    private final String across;
    private final Values values;
    private final List<Series> series = new ArrayList<>();

    Chart(String title, String across, Values values) {
        this.title = title;
        this.across = across;
        this.values = values;
    }

    Chart add(String name, int colour, Mark mark, List<Dot> dots) {
        if (!dots.isEmpty()) {
            series.add(new Series(name, colour, mark, dots));
        }
        return this;
    }

    static Html grid(Stream<Html> charts) {
        return Html.of("<div class='rf-charts'>{}</div>", Html.join(charts));
    }

    /** With a horizontal axis that fits the points. */
    Html draw() {
        DoubleSummaryStatistics xs = range(Dot::x);
        return draw(xs.getCount() == 0 ? ChartAxis.around(0, 1) : ChartAxis.around(xs.getMin(), xs.getMax()));
    }

    Html draw(ChartAxis x) {
        ChartAxis y = vertical();
        boolean gaps = series.stream().flatMap(one -> one.dots().stream()).anyMatch(dot -> !dot.isDrawn());
        return Html.of(
                "<figure class='rf-chart'><figcaption><b>{}</b>{}{}</figcaption>"
                        + "<svg viewBox='0 0 {} {}' role='img' aria-label='{}'>{}{}</svg></figure>",
                y.logarithmic() ? title + " (log)" : title,
                Html.join(series.stream()
                        .filter(one -> !one.name().isEmpty())
                        .map(one -> Html.of("<span><i class='{}'></i>{}</span>", one.style(), one.name()))),
                gaps ? Html.of("<span class='rf-bad'>gaps are NaN or infinite</span>") : Html.NONE,
                WIDTH,
                HEIGHT,
                title + " by " + across,
                axes(x, y),
                Html.join(series.stream().map(one -> plot(one, x, y))));
    }

    private DoubleSummaryStatistics range(ToDoubleFunction<Dot> coordinate) {
        return series.stream()
                .flatMap(one -> one.dots().stream())
                .filter(Dot::isDrawn)
                .mapToDouble(coordinate)
                .summaryStatistics();
    }

    private ChartAxis vertical() {
        DoubleSummaryStatistics ys = range(Dot::y);
        if (ys.getCount() == 0) {
            return ChartAxis.around(0, 1);
        }
        double least = ys.getMin();
        double most = ys.getMax();
        return switch (values) {
            case ANY -> ChartAxis.around(least, most);
            case FROM_ZERO -> ChartAxis.around(Math.min(0, least), most);
            case SHARES -> ChartAxis.around(Math.max(0, least - 0.01), Math.min(1, most + 0.01));
            case ERRORS ->
                least > 1 / ChartAxis.LIMIT && most / least > WIDE_RANGE
                        ? ChartAxis.powers(least, most)
                        : ChartAxis.around(least, most);
        };
    }

    private Html axes(ChartAxis x, ChartAxis y) {
        DoubleFunction<String> label =
                value -> values == Values.SHARES ? TextFormat.number(100 * value) + "%" : TextFormat.tick(value);
        return Html.join(
                Html.join(y.ticks().stream()
                        .map(tick -> Html.of(
                                "<g transform='translate(0 {})'><line x1='{}' x2='{}'/><text x='{}' y='4' text-anchor='end'>{}</text></g>",
                                down(y, tick),
                                LEFT,
                                RIGHT,
                                LEFT - 6,
                                label.apply(tick)))),
                Html.join(x.ticks().stream().map(tick -> centred(along(x, tick), BOTTOM + 15, TextFormat.tick(tick)))),
                centred((LEFT + RIGHT) / 2.0, HEIGHT - 4, across));
    }

    private static Html centred(double x, int y, String text) {
        return Html.of("<text x='{}' y='{}' text-anchor='middle'>{}</text>", x, y, text);
    }

    private Html plot(Series one, ChartAxis x, ChartAxis y) {
        List<Dot> dots = one.dots();
        StringBuilder path = new StringBuilder();
        List<Html> circles = new ArrayList<>();
        for (int i = 0; i < dots.size(); i++) {
            Dot dot = dots.get(i);
            if (!dot.isDrawn()) {
                continue;
            }
            boolean begins = i == 0 || !dots.get(i - 1).isDrawn() || one.mark() == Mark.CLOUD;
            boolean ends = i == dots.size() - 1 || !dots.get(i + 1).isDrawn();
            double left = along(x, dot.x());
            double top = down(y, dot.y());
            // A stroke of no length, with round caps, is a dot.
            path.append(begins ? 'M' : 'L').append(left).append(' ').append(top).append(begins ? "h0" : "");
            if ((one.mark() == Mark.DOTTED && dots.size() <= MAX_DOTS)
                    || (begins && ends && one.mark() != Mark.CLOUD)) {
                circles.add(Html.of(
                        "<circle cx='{}' cy='{}' r='2.6'><title>{} {}: {}</title></circle>",
                        left,
                        top,
                        across,
                        TextFormat.number(dot.x()),
                        values == Values.SHARES ? TextFormat.percent(dot.y()) : TextFormat.number(dot.y())));
            }
        }
        return Html.of("<g class='{}'><path d='{}'/>{}</g>", one.style(), path, Html.join(circles.stream()));
    }

    private static double along(ChartAxis x, double value) {
        return Math.round(10 * (LEFT + x.place(value) * (RIGHT - LEFT))) / 10.0;
    }

    private static double down(ChartAxis y, double value) {
        return Math.round(10 * (BOTTOM - y.place(value) * (BOTTOM - TOP))) / 10.0;
    }
}
