package io.ringfire.internal.data;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.compat.Folder;
import io.ringfire.internal.compat.Settings;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.compat.Tasks;
import io.ringfire.internal.datasets.Manifest;
import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.PartitionRows;
import io.ringfire.internal.datasets.RingfireFolder;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.Split;
import io.ringfire.internal.graph.Graph;
import java.io.Serializable;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;
import org.apache.spark.util.TaskCompletionListener;

/** A split of a Ringfire folder, which workers read in place. */
public record FolderSplit(String path, Manifest manifest, String name) implements RowSet, Serializable {
    public static FolderSplit of(RingfireFolder folder, String name) {
        return new FolderSplit(folder.path().toString(), folder.manifest(), name);
    }

    /** The same rows, by way of another path. */
    FolderSplit at(Folder folder) {
        return new FolderSplit(folder.toString(), manifest, name);
    }

    public Split split() {
        return manifest.split(name);
    }

    @Override
    public RowLayout layout() {
        return manifest.layout();
    }

    @Override
    public List<String> classNames() {
        return manifest.classNames();
    }

    @Override
    public long rows() {
        return split().rows();
    }

    @Override
    public JavaRDD<PackedRow> rdd(SparkSession spark) {
        SerializableConfiguration hadoop = SparkInternals.hadoop(spark);
        return Tasks.numbered(spark.sparkContext(), split().partitions().size()).flatMap(index -> {
            PartitionRows rows = PartitionRows.open(
                    hadoop.value(),
                    new Path(path),
                    layout(),
                    split().partitions().get(index));
            TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> rows.close());
            return rows;
        });
    }

    /** Opens the split on a worker, and checks that it is the one that the driver saw. */
    public FolderRows open(Configuration conf, Graph graph) {
        BadInputException.require(
                RingfireFolder.isRingfireFolder(conf, new Path(path)),
                "this worker cannot see the data in %s; put the data, and %s, on a file system that all executors share",
                path,
                Settings.STAGING_DIR.key());
        RingfireFolder folder = RingfireFolder.open(conf, new Path(path));
        BadInputException.require(
                folder.manifest().split(name).fingerprint().equals(split().fingerprint()),
                "this worker sees other rows in %s than the driver does; the folder has changed, or is not shared",
                path);
        return new FolderRows(folder.reader(name), layout(), Inputs.match(graph, layout()));
    }
}
