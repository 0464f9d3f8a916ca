package io.ringfire.spark;

import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FolderWriter;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.FrameRows;
import io.ringfire.internal.data.RowSet;
import io.ringfire.internal.data.source.GeneratedFrame;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Prepares data once, for many fits.
 *
 * <pre>{@code
 * Ringfire.prepare(table, "hdfs:///data/pets");
 * classifier.fit(spark.read().format("ringfire").load("hdfs:///data/pets"));
 * }</pre>
 */
public final class Ringfire {
    private Ringfire() {}

    /**
     * Writes the features, decoded, and the labels as a Ringfire folder. A fit on the DataFrame that is loaded from it
     * reads the folder in place. The columns are found by type, and keep their names.
     *
     * @param path a folder that is empty or does not exist, on a file system that all executors share
     * @throws IllegalArgumentException if a column is ambiguous, or a row is bad
     */
    public static void prepare(Dataset<?> data, String path) {
        prepare(data, path, new NetworkClassifier());
    }

    /**
     * The same, reading the data as that classifier or regressor would: by its columns, labels, input shape, resize rule, pixel order
     * and {@code handleInvalid}. It needs no network. Rows that it would hold out become the split "validation".
     */
    public static void prepare(Dataset<?> data, String path, NetworkEstimator<?, ?> settings) {
        SparkSession spark = data.sparkSession();
        FrameColumns columns = settings.settings(() -> spark).columnsToPrepare(data.schema());
        Folder target = Folder.at(SparkInternals.hadoop(spark).value(), path);
        FolderWriter.requireFree(target);
        Map<String, RowSet> rows = FrameRows.split(data, columns);
        try {
            FolderWriter.write(spark, rows, target);
        } finally {
            rows.values().forEach(RowSet::release);
        }
    }

    /**
     * Images to try things on, which need no download: ten noisy figures, in the columns that CIFAR-10 has when it is
     * loaded with the splits "train,test". Of the 5,000 rows, 1,000 are true in the column "test".
     */
    public static Dataset<Row> generatedImages(SparkSession spark) {
        return GeneratedFrame.of(spark);
    }
}
