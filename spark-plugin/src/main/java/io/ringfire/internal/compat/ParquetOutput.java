package io.ringfire.internal.compat;

import io.ringfire.internal.common.Resources;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.StructType;
import scala.Function1;

/** Runs Spark's Parquet writer on the driver. That gives one file, on a file system that executors need not reach. */
public final class ParquetOutput {
    private static final long ROW_GROUP_BYTES = 32 << 20;

    private ParquetOutput() {}

    public static void write(SparkSession spark, StructType schema, Iterator<Row> rows, Folder file) {
        Configuration conf = SparkInternals.hadoop(spark).value();
        conf.setLong("parquet.block.size", ROW_GROUP_BYTES);
        Function1<Object, Object> toInternal = CatalystTypeConverters.createToCatalystConverter(schema);
        file.parent().create(file.path().getName(), temporary -> {
            Job job = Job.getInstance(conf);
            OutputWriter writer = new ParquetFileFormat()
                    .prepareWrite(spark, job, scala.collection.immutable.Map$.MODULE$.empty(), schema)
                    .newInstance(
                            temporary.toString(),
                            schema,
                            new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID()));
            try (Resources cleanUp = new Resources()) {
                // Hadoop's local file system leaves a checksum file beside it.
                cleanUp.own(file.parent().child("." + temporary.getName() + ".crc")::delete);
                cleanUp.own(writer::close);
                rows.forEachRemaining(row -> writer.write((InternalRow) toInternal.apply(row)));
            }
        });
    }
}
