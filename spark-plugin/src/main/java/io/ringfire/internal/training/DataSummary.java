package io.ringfire.internal.training;

import static io.ringfire.internal.common.BadInputException.require;
import static io.ringfire.internal.data.LabelCodec.some;
import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.Threads;
import io.ringfire.internal.data.FolderSplit;
import io.ringfire.internal.data.Inputs;
import io.ringfire.internal.data.LabelCodec;
import io.ringfire.internal.datasets.ColumnStatistics;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.datasets.SplitReader;
import io.ringfire.internal.model.Task;
import io.ringfire.internal.train.run.TrainingSpec;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what a fit has understood of its staged data, warns of what is odd, and refuses what cannot be learnt or scored. */
final class DataSummary {
    private static final Logger LOG = LoggerFactory.getLogger(DataSummary.class);
    private static final int CLASSES_SHOWN = 20;
    private static final int READERS = 32;
    private static final int LABELS_PER_READ = 1 << 16;
    /** The share of batch norm's running statistics that may still be their initial value, or stem from an earlier epoch. */
    private static final double STALE_SHARE = 0.01;

    private DataSummary() {}

    static void check(RunSpec run, Configuration hadoop) {
        Map<String, FolderSplit> splits = new LinkedHashMap<>(Map.of(Split.TRAIN, run.train()));
        splits.putAll(run.heldOut());
        List<String> classes = run.model().classes();
        Map<String, long[]> counts = new LinkedHashMap<>();
        boolean single = run.model().task() instanceof Task.Classification;
        if (single) {
            splits.forEach((name, rows) -> counts.put(name, count(rows, classes.size(), hadoop)));
            requireLearnable(classes, counts);
        }
        LOG.info(
                "Rows: {}; {}",
                splits.entrySet().stream()
                        .map(split -> String.format(
                                Locale.ROOT, "%,d %s", split.getValue().rows(), split.getKey()))
                        .collect(Collectors.joining(", ")),
                run.train().layout().features().stream()
                        .map(column -> column.name() + " is "
                                + (column.sparseSize() > 0
                                        ? String.format(
                                                Locale.ROOT,
                                                "sparse, with up to %,d of %,d entries",
                                                column.channels(),
                                                column.sparseSize())
                                        : column.type() + " " + column.shape())
                                + (column.parts().isEmpty() ? "" : " from " + some(column.parts())))
                        .collect(Collectors.joining("; ")));
        if (single) {
            describeClasses(classes, counts);
        } else if (!classes.isEmpty()) {
            LOG.info("{} classes: {}", classes.size(), some(classes));
        }
        run.heldOut().forEach((name, rows) -> warnOfScale(run, name, rows));
        warnOfLag(run.spec(), run.spec().stepsPerEpoch(run.train().rows()));
    }

    private static long[] count(FolderSplit rows, int classes, Configuration hadoop) {
        AtomicLongArray counts = new AtomicLongArray(classes);
        ExecutorService readers = Threads.pool("ringfire-labels", READERS);
        try {
            List<Future<?>> files = rows.split().partitions().stream()
                    .<Future<?>>map(partition -> readers.submit(() -> count(
                            SplitReader.of(hadoop, new Path(rows.path()), rows.layout(), partition),
                            rows.layout(),
                            counts)))
                    .toList();
            for (Future<?> file : files) {
                file.get();
            }
        } catch (InterruptedException | ExecutionException e) {
            throw Threads.unchecked(e, "labels were being counted");
        } finally {
            readers.shutdownNow();
        }
        return IntStream.range(0, classes).mapToLong(counts::get).toArray();
    }

    private static void count(SplitReader file, RowLayout layout, AtomicLongArray counts) {
        try (file) {
            for (long first = 0; first < file.rows(); first += LABELS_PER_READ) {
                int count = (int) Math.min(LABELS_PER_READ, file.rows() - first);
                ByteBuffer labels = RowLayout.view(new byte[count * Integer.BYTES]);
                file.read(layout.label().orElseThrow().name(), first, count, labels);
                IntStream.range(0, count).forEach(i -> counts.incrementAndGet(labels.getInt(i * Integer.BYTES)));
            }
        }
    }

    private static List<String> where(List<String> classes, IntPredicate wanted) {
        return IntStream.range(0, classes.size())
                .filter(wanted)
                .mapToObj(classes::get)
                .toList();
    }

    private static void requireLearnable(List<String> classes, Map<String, long[]> counts) {
        long[] train = requireNonNull(counts.get(Split.TRAIN));
        List<String> trained = where(classes, i -> train[i] > 0);
        require(
                trained.size() > 1,
                "every training row has the one class '%s', so there is nothing to tell apart; check the path and the label column",
                trained.get(0));
        counts.forEach((name, rows) -> require(
                !where(classes, i -> rows[i] > 0 && train[i] > 0).isEmpty(),
                "no row of the %s data has a class that is trained: its classes are %s, and the training data's are %s",
                name,
                some(where(classes, i -> rows[i] > 0)),
                some(trained)));
    }

    private static void describeClasses(List<String> classes, Map<String, long[]> counts) {
        long[] train = requireNonNull(counts.get(Split.TRAIN));
        IntPredicate occurs = i -> counts.values().stream().anyMatch(rows -> rows[i] > 0);
        int[] occurring = IntStream.range(0, classes.size()).filter(occurs).toArray();
        LOG.info(
                "{} classes ({} rows): {}{}",
                classes.size(),
                String.join("/", counts.keySet()),
                Arrays.stream(occurring)
                        .limit(CLASSES_SHOWN)
                        .mapToObj(i -> counts.values().stream()
                                .map(rows -> String.valueOf(rows[i]))
                                .collect(Collectors.joining("/", classes.get(i) + " (", ")")))
                        .collect(Collectors.joining(", ")),
                occurring.length > CLASSES_SHOWN ? " and " + (occurring.length - CLASSES_SHOWN) + " more" : "");
        counts.forEach((name, rows) -> {
            List<String> untrained = where(classes, i -> rows[i] > 0 && train[i] == 0);
            if (!untrained.isEmpty()) {
                LOG.warn(
                        "The {} data has classes with no training row, whose rows will count as wrong: {}",
                        name,
                        some(untrained));
            }
        });
        if (occurring.length < classes.size()) {
            LOG.warn(
                    "These classes have no row at all: {}{}",
                    some(where(classes, occurs.negate())),
                    LabelCodec.areNumerals(classes)
                            ? ". If the numbers are names, list them with setLabels or --labels"
                            : "");
        }
    }

    private static void warnOfScale(RunSpec run, String name, FolderSplit rows) {
        Inputs.match(run.spec().graph(), rows.layout()).forEach((input, column) -> {
            ColumnStatistics values = rows.split().statistics(column.name());
            if (run.model().origin(input).pixelBytes()
                    && column.type() == ElementType.FLOAT32
                    && Collections.max(values.means()) <= 1
                    && Collections.max(values.deviations()) <= 1) {
                LOG.warn(
                        "The {} data seems to hold floats from 0 to 1, but training is on pixels from 0 to 255; multiply them by 255",
                        name);
            }
        });
    }

    private static void warnOfLag(TrainingSpec spec, long stepsPerEpoch) {
        // To choose among epochs, each must have statistics of its own.
        boolean eachEpoch = spec.stopping().patience() > 0 || spec.stopping().keepBest();
        long steps = eachEpoch ? stepsPerEpoch : stepsPerEpoch * spec.epochs();
        if (!spec.recomputesStatistics()
                && spec.normMomenta().anyMatch(momentum -> Math.pow(1 - momentum, (double) steps) > STALE_SHARE)) {
            LOG.warn(
                    "Batch norm's running statistics lag behind the weights, since {} has only {} steps. Held-out figures and predictions may be far worse than training's; to avoid that, use setRecomputeBatchNorm or --recompute-batch-norm",
                    eachEpoch ? "an epoch" : "the run",
                    steps);
        }
    }
}
