package io.ringfire.internal.connector;

import static io.ringfire.internal.common.BadInputException.require;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.datasets.Manifest;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.NetworkEstimator;
import io.ringfire.spark.NetworkRegressor;
import io.ringfire.spark.Ringfire;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;

/** Does {@code df.write().format("ringfire").save(path)}. Its options are those of an estimator's params that say how to read rows. */
final class FolderSaver {
    private static final List<String> TEXT_PARAMS = List.of(
            "featuresCol",
            "labelCol",
            "weightCol",
            "validationIndicatorCol",
            "idCol",
            "resize",
            "pixelOrder",
            "handleInvalid");

    private FolderSaver() {}

    /** {@code options} ignores the case of its keys. */
    static void save(Dataset<Row> data, SaveMode mode, Map<String, String> options) {
        String path = options.remove("path");
        require(path != null, "the format 'ringfire' writes a folder; give its path to save");
        NetworkEstimator<?, ?> settings = settings(options);
        Folder target = Folder.at(SparkInternals.hadoop(data.sparkSession()).value(), requireNonNull(path));
        if (target.names().isEmpty() || mode == SaveMode.ErrorIfExists) {
            Ringfire.prepare(data, path, settings);
        } else if (mode != SaveMode.Ignore) {
            require(
                    mode == SaveMode.Overwrite,
                    "a Ringfire folder is sorted as a whole, so nothing can be appended to %s; write the union to another",
                    target);
            require(
                    target.has(Manifest.FILE)
                            && target.names().stream()
                                    .allMatch(name -> name.equals(Manifest.FILE) || name.endsWith(".arrow")),
                    "%s holds more than a Ringfire folder, so it is not overwritten; remove it, or choose another",
                    target);
            // The old folder stays until the new one is whole, and may be the source.
            Folder fresh = target.parent().child("_" + target.path().getName() + "." + UUID.randomUUID());
            Ringfire.prepare(data, fresh.toString(), settings);
            target.delete();
            fresh.renameTo(target);
        }
    }

    private static NetworkEstimator<?, ?> settings(Map<String, String> options) {
        String task = requireNonNullElse(options.remove("task"), "classification");
        require(
                List.of("classification", "regression").contains(task),
                "the option 'task' must be classification or regression, not '%s'",
                task);
        NetworkEstimator<?, ?> settings = task.equals("regression") ? new NetworkRegressor() : new NetworkClassifier();
        TEXT_PARAMS.forEach(
                name -> Optional.ofNullable(options.remove(name)).ifPresent(value -> settings.set(name, value)));
        String shape = options.remove("inputShape");
        if (shape != null) {
            require(
                    shape.matches("\\d{1,9}(, ?\\d{1,9})*"),
                    "the option 'inputShape' must be sizes such as 3,32,32, not '%s'",
                    shape);
            settings.setInputShape(Arrays.stream(shape.split(", ?"))
                    .mapToInt(Integer::parseInt)
                    .toArray());
        }
        if (settings instanceof NetworkClassifier classifier && options.containsKey("labels")) {
            classifier.setLabels(options.remove("labels").split(",", -1));
        }
        require(
                options.isEmpty(),
                "%s are not options for writing the format 'ringfire'; those are task, labels, inputShape and %s",
                options.keySet(),
                TEXT_PARAMS);
        return settings;
    }
}
