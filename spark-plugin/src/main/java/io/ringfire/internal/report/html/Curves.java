package io.ringfire.internal.report.html;

import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.progress.Curve;
import io.ringfire.internal.progress.RunRecord;
import io.ringfire.internal.train.run.EpochResult;
import io.ringfire.internal.train.run.Stopping;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A fit's charts, all over its epochs. */
final class Curves {
    /** About one for each pixel. Beyond that, neighbouring steps are averaged. */
    private static final int MAX_POINTS = 256;

    private final RunRecord run;
    private final List<Curve.Point> steps;
    private final ChartAxis epochs;

    Curves(RunRecord run) {
        this.run = run;
        steps = Curve.merged(run.curve(), (run.curve().size() - 1) / MAX_POINTS + 1);
        // The axis leaves room for what is to come, but not so much that what has come cannot be seen.
        long begun = Math.max(1, (run.step() - 1) / Math.max(1, run.stepsPerEpoch()) + 1);
        long room = run.state().isOver() ? begun : Math.min(run.plannedEpochs(), 4 * Long.highestOneBit(begun));
        epochs = ChartAxis.counting((int) Math.max(begun, room));
    }

    /** The scores of an epoch by split, with the training rows' first. */
    static Map<String, EpochResult.Score> splits(EpochResult epoch) {
        Map<String, EpochResult.Score> splits = new LinkedHashMap<>(Map.of(Split.TRAIN, epoch.train()));
        splits.putAll(new TreeMap<>(epoch.heldOut()));
        return splits;
    }

    static boolean isShare(String metric) {
        return !Stopping.isError(metric);
    }

    /** Such as "top5 accuracy", "mean IoU" and "RMSE". */
    static String label(String metric) {
        return metric.contains("_") || metric.equals("accuracy")
                ? metric.replace('_', ' ').replace("iou", "IoU")
                : metric.toUpperCase(Locale.ROOT);
    }

    /** The loss, and each of the task's metrics once an epoch has ended. */
    Stream<Html> learning() {
        Chart loss = new Chart("Loss", "epoch", Chart.Values.ERRORS)
                .add("", 0, run.epochs().isEmpty() ? Chart.Mark.LINE : Chart.Mark.FAINT, byStep(Curve.Point::loss));
        Stream<Html> metrics = run.epochs().stream()
                .flatMap(epoch -> splits(epoch).values().stream())
                .flatMap(score -> score.metrics().keySet().stream())
                .distinct()
                .map(metric -> bySplit(
                        new Chart(
                                TextFormat.capitalised(label(metric)),
                                "epoch",
                                isShare(metric) ? Chart.Values.SHARES : Chart.Values.ERRORS),
                        score -> score.metrics().get(metric)));
        return Stream.concat(Stream.of(bySplit(loss, EpochResult.Score::loss)), metrics);
    }

    Html throughput() {
        return new Chart("Rows a second", "epoch", Chart.Values.FROM_ZERO)
                .add("", 2, Chart.Mark.LINE, byStep(Curve.Point::rowsPerSecond))
                .draw(epochs);
    }

    Stream<Html> all() {
        Html rate = new Chart("Learning rate", "epoch", Chart.Values.FROM_ZERO)
                .add("", 3, Chart.Mark.LINE, byStep(Curve.Point::learningRate))
                .draw(epochs);
        return Stream.concat(learning(), Stream.of(rate, throughput()));
    }

    private List<Chart.Dot> byStep(ToDoubleFunction<Curve.Point> value) {
        return steps.stream()
                .map(point -> new Chart.Dot((double) point.step() / run.stepsPerEpoch(), value.applyAsDouble(point)))
                .toList();
    }

    private Html bySplit(Chart chart, Function<EpochResult.Score, @Nullable Double> value) {
        Map<String, List<Chart.Dot>> lines = new LinkedHashMap<>();
        List<EpochResult> all = run.epochs();
        int stride = (all.size() - 1) / MAX_POINTS + 1;
        for (int i = (all.size() - 1) % stride; i >= 0 && i < all.size(); i += stride) {
            EpochResult epoch = all.get(i);
            splits(epoch).forEach((split, score) -> {
                Double figure = value.apply(score);
                if (figure != null) {
                    lines.computeIfAbsent(split, name -> new ArrayList<>()).add(new Chart.Dot(epoch.epoch(), figure));
                }
            });
        }
        // Training keeps the first colour in a chart that lacks it, so that each split has one colour.
        int colour = lines.containsKey(Split.TRAIN) ? 0 : 1;
        for (Map.Entry<String, List<Chart.Dot>> line : lines.entrySet()) {
            chart.add(line.getKey(), colour++, Chart.Mark.DOTTED, line.getValue());
        }
        if (run.keptEpoch() > 0) {
            DoubleSummaryStatistics range = lines.values().stream()
                    .flatMap(List::stream)
                    .filter(Chart.Dot::isDrawn)
                    .mapToDouble(Chart.Dot::y)
                    .summaryStatistics();
            chart.add(
                    "kept",
                    colour,
                    Chart.Mark.GUIDE,
                    range.getCount() == 0
                            ? List.of()
                            : List.of(
                                    new Chart.Dot(run.keptEpoch(), range.getMin()),
                                    new Chart.Dot(run.keptEpoch(), range.getMax())));
        }
        return chart.draw(epochs);
    }
}
