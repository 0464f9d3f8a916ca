package io.ringfire.internal.data;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.compat.Tasks;
import io.ringfire.internal.datasets.DataException;
import io.ringfire.internal.datasets.Storage;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;

/** Asks the executors whether they can use a folder as the driver does. */
final class ExecutorProbe {
    /** Spark spreads tasks over its executors, so this many reach most of them. */
    private static final int MOST_TASKS = 256;

    private ExecutorProbe() {}

    /** Why some executor cannot read a file that the driver sees. */
    static Optional<String> cannotRead(SparkSession spark, Folder file) {
        return firstObstacle(spark, file, false);
    }

    /** Why some executor cannot add files to a folder. */
    static Optional<String> cannotWrite(SparkSession spark, Folder folder) {
        folder.writeText("_probe", "1");
        return firstObstacle(spark, folder.child("_probe"), true);
    }

    private static Optional<String> firstObstacle(SparkSession spark, Folder file, boolean write) {
        SerializableConfiguration hadoop = SparkInternals.hadoop(spark);
        String path = file.toString();
        int tasks = Math.min(MOST_TASKS, spark.sparkContext().defaultParallelism());
        return SparkInternals.unwrapping(() -> Tasks.collect(
                        Tasks.numbered(spark.sparkContext(), tasks).map(task -> obstacle(hadoop.value(), path, write))))
                .stream()
                .filter(obstacle -> !obstacle.isEmpty())
                .findFirst();
    }

    private static String obstacle(Configuration hadoop, String path, boolean write) {
        try {
            Folder file = Folder.at(hadoop, path);
            Storage.read(file.fs(), file.path(), 0, 1);
            if (write) {
                file.parent().requireWritable("check its permissions");
            }
            return "";
        } catch (UncheckedIOException | DataException | BadInputException e) {
            return "the executor on %s, as user %s, cannot %s it"
                    .formatted(
                            SparkEnv.get().blockManager().blockManagerId().host(),
                            System.getProperty("user.name"),
                            write ? "write to" : "read");
        }
    }
}
