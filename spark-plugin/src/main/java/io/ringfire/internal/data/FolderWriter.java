package io.ringfire.internal.data;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.compat.Tasks;
import io.ringfire.internal.datasets.Manifest;
import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.PartitionSummary;
import io.ringfire.internal.datasets.PartitionWriter;
import io.ringfire.internal.datasets.RingfireFolder;
import io.ringfire.internal.datasets.RowHash;
import io.ringfire.internal.datasets.RowLayout;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.Partitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;
import scala.Tuple2;

/** Writes a Ringfire folder with an ordinary Spark shuffle, which sorts the rows by the hash of their content. */
public final class FolderWriter {
    /** Stands in a folder while it is written, so that what a killed writer leaves is not read as plain Arrow files. */
    public static final String UNFINISHED = "_ringfire-unfinished";

    private static final long PARTITION_BYTES = 64 << 20;

    private FolderWriter() {}

    /** Throws unless a folder can be written there without touching anything. */
    public static void requireFree(Folder target) {
        target.requireWritable("choose another folder");
        BadInputException.require(
                target.names().isEmpty(), "%s is not empty; remove it, or choose another folder", target);
    }

    /** All splits must have one layout. A failure leaves nothing behind. */
    public static RingfireFolder write(SparkSession spark, Map<String, RowSet> splits, Folder target) {
        requireFree(target);
        boolean existed = target.exists();
        Resources cleanUp = new Resources();
        cleanUp.own(
                existed
                        ? () -> target.names()
                                .forEach(name -> target.child(name).delete())
                        : target::delete);
        return cleanUp.closeOnFailure(() -> writeSplits(spark, splits, target));
    }

    private static RingfireFolder writeSplits(SparkSession spark, Map<String, RowSet> splits, Folder target) {
        SerializableConfiguration hadoop = SparkInternals.hadoop(spark);
        target.writeText(UNFINISHED, "");
        RowSet first = splits.values().iterator().next();
        splits.forEach((name, rows) -> BadInputException.require(
                rows.layout().toString().equals(first.layout().toString()),
                "the split '%s' has the columns (%s) but another has (%s); convert them apart",
                name,
                rows.layout(),
                first.layout()));
        Manifest.Builder manifest = Manifest.builder(first.layout()).classNames(RowSet.classesOf(splits.values()));
        splits.forEach((name, rows) ->
                manifest.split(name, SparkInternals.unwrapping(() -> writeSplit(spark, hadoop, name, rows, target))));
        Manifest built = manifest.build();

        Set<String> present = new HashSet<>(target.names());
        built.splits().values().stream()
                .flatMap(split -> split.partitions().stream())
                .forEach(partition -> BadInputException.require(
                        present.remove(partition.file()),
                        "the driver cannot see %s, which an executor wrote; use a file system that the driver and all executors share",
                        target.child(partition.file())));
        present.remove(UNFINISHED);
        // What is left came from task attempts that lost to another.
        present.forEach(name -> target.child(name).delete());
        manifest.write(hadoop.value(), target.path());
        target.child(UNFINISHED).delete();
        return RingfireFolder.open(hadoop.value(), target.path());
    }

    private static List<PartitionSummary> writeSplit(
            SparkSession spark, SerializableConfiguration hadoop, String split, RowSet rows, Folder target) {
        RowLayout layout = rows.layout();
        String folder = target.toString();
        int partitions = Math.toIntExact(1 + rows.rows() * layout.width() / PARTITION_BYTES);
        JavaRDD<List<PartitionSummary>> written = rows.rdd(spark)
                .mapToPair(row -> new Tuple2<>(row.sortKey(), true))
                .repartitionAndSortWithinPartitions(
                        new ByHash(partitions), (Comparator<byte[]> & Serializable) Arrays::compareUnsigned)
                .mapPartitionsWithIndex(
                        (index, sorted) -> {
                            int attempt = TaskContext.get().attemptNumber()
                                    + 100 * TaskContext.get().stageAttemptNumber();
                            String name = RingfireFolder.partitionName(
                                    attempt == 0 ? split : split + "-try" + attempt, index);
                            try (PartitionWriter writer =
                                    new PartitionWriter(hadoop.value(), new Path(folder, name), layout)) {
                                sorted.forEachRemaining(
                                        row -> writer.append(PackedRow.idOf(row._1()), PackedRow.contentOf(row._1())));
                                return List.of(List.of(writer.finish())).iterator();
                            }
                        },
                        true);
        return partitions == 1
                ? Tasks.collect(written).get(0)
                : Tasks.reduceOnExecutors(written, PartitionSummary::pool);
    }

    private static final class ByHash extends Partitioner {
        private final int partitions;

        ByHash(int partitions) {
            this.partitions = partitions;
        }

        @Override
        public int numPartitions() {
            return partitions;
        }

        @Override
        public int getPartition(Object row) {
            return RowHash.partitionOf(PackedRow.hashOf((byte[]) row), partitions);
        }
    }
}
