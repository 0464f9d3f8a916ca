package io.ringfire.internal.data;

import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.compat.Tasks;
import io.ringfire.internal.datasets.ChunkedData;
import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.RowChunk;
import io.ringfire.internal.datasets.RowLayout;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;

/** A split of CIFAR files or of the generated images; tasks read its chunks. */
public record ChunkedRows(ChunkedData data, String split) implements RowSet {
    @Override
    public RowLayout layout() {
        return data.layout();
    }

    @Override
    public List<String> classNames() {
        return data.classNames();
    }

    @Override
    public long rows() {
        return data.rows(split);
    }

    @Override
    public JavaRDD<PackedRow> rdd(SparkSession spark) {
        SerializableConfiguration hadoop = SparkInternals.hadoop(spark);
        List<RowChunk> chunks = new ArrayList<>(data.chunks(split));
        int tasks = Math.min(chunks.size(), 2 * spark.sparkContext().defaultParallelism());
        return Tasks.numbered(spark.sparkContext(), tasks)
                .flatMap(task -> chunks.subList(task * chunks.size() / tasks, (task + 1) * chunks.size() / tasks)
                        .iterator())
                .flatMap(chunk -> chunk.read(hadoop.value()).iterator());
    }
}
