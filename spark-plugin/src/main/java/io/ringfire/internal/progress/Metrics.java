package io.ringfire.internal.progress;

import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.train.run.EpochResult;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** A step's or an epoch's metrics, under the names that the API and the output files both use. */
public final class Metrics {
    private Metrics() {}

    public static Map<String, Number> of(Curve.Point point) {
        Map<String, Number> columns = new LinkedHashMap<>();
        columns.put("step", point.step());
        columns.put("loss", point.loss());
        columns.put("learning_rate", point.learningRate());
        columns.put("rows_per_second", point.rowsPerSecond());
        return columns;
    }

    public static Map<String, Number> of(EpochResult epoch) {
        Map<String, Number> fields = new LinkedHashMap<>();
        fields.put("epoch", epoch.epoch());
        fields.put("step", epoch.step());
        fields.put("learning_rate", epoch.learningRate());
        fields.put("seconds", epoch.seconds());
        fields.putAll(scores(epoch));
        return fields;
    }

    /** {@code train_loss}, the task's metrics such as {@code train_accuracy}, and the same for each held-out set. */
    public static Map<String, Number> scores(EpochResult epoch) {
        Map<String, Number> fields = new LinkedHashMap<>();
        BiConsumer<String, EpochResult.Score> add = (name, score) -> {
            fields.put(name + "_loss", score.loss());
            score.metrics().forEach((metric, value) -> fields.put(name + "_" + metric, value));
        };
        add.accept(Split.TRAIN, epoch.train());
        new TreeMap<>(epoch.heldOut()).forEach(add);
        return fields;
    }

    /** For the log, such as "loss 0.3120, accuracy 89.5%". */
    public static String describe(EpochResult.Score score) {
        StringBuilder text = new StringBuilder(String.format(Locale.ROOT, "loss %.4f", score.loss()));
        score.metrics()
                .forEach((metric, value) -> text.append(
                        metric.endsWith(Objective.Classes.ACCURACY)
                                ? String.format(Locale.ROOT, ", %s %.1f%%", metric, 100 * value)
                                : String.format(Locale.ROOT, ", %s %.5g", metric, value)));
        return text.toString();
    }
}
