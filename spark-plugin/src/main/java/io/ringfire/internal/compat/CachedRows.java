package io.ringfire.internal.compat;

import io.ringfire.internal.common.Threads;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.StorageLevel;
import scala.Function1;

/** A DataFrame that is computed once, and kept on the executors' disks in Spark's binary format, which any serializer can store. */
public final class CachedRows implements AutoCloseable {
    private final JavaRDD<byte[]> encoded;
    private final JavaRDD<Row> rows;

    public CachedRows(Dataset<Row> frame) {
        StructType schema = frame.schema();
        encoded = frame.queryExecution()
                .toRdd()
                .toJavaRDD()
                .mapPartitions(partition -> {
                    UnsafeProjection packing = UnsafeProjection.create(schema);
                    return ScalaInterop.map(
                            new InterruptibleRows<>(partition),
                            row -> packing.apply(row).copy().getBytes());
                })
                .persist(StorageLevel.DISK_ONLY());
        rows = encoded.mapPartitions(partition -> {
            Function1<Object, Object> toRow = CatalystTypeConverters.createToScalaConverter(schema);
            return ScalaInterop.map(partition, bytes -> {
                UnsafeRow row = new UnsafeRow(schema.size());
                row.pointTo(bytes, bytes.length);
                return (Row) toRow.apply(row);
            });
        });
    }

    public JavaRDD<Row> rows() {
        return rows;
    }

    @Override
    public void close() {
        if (!encoded.context().isStopped()) {
            Threads.despiteInterrupt(() -> encoded.unpersist(false));
        }
    }
}
