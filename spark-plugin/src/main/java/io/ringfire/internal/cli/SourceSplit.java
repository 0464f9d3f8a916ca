package io.ringfire.internal.cli;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.RowSet;
import io.ringfire.internal.data.source.Format;
import io.ringfire.internal.data.source.ParquetFiles;
import io.ringfire.internal.data.source.Positions;
import io.ringfire.internal.data.source.RingfireSource;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.Splits;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * One split of the data that a flag names.
 *
 * @param files null for the generated images
 * @param packed its rows, if they are of fixed width as they lie, and so need no Spark to be described
 */
record SourceSplit(
        @Nullable Files files, String split, @Nullable RowSet packed) {
    record Files(Path path, Format format) {}

    /** With each row's {@link FrameColumns#POSITION}. */
    Dataset<Row> frame(SparkSession spark, List<String> ignoredColumns) {
        if (files == null) {
            throw new BadInputException("the flags that say how to read data need --data");
        }
        if (files.format() == Format.PARQUET) {
            return ParquetFiles.read(spark, files.path(), split).drop(ignoredColumns.toArray(String[]::new));
        }
        Dataset<Row> frame = spark.read()
                .format(RingfireSource.NAME)
                .option(RingfireSource.SPLIT, split)
                .option(RingfireSource.IGNORE_COLUMNS, String.join(",", ignoredColumns))
                .load(files.path().toString());
        return files.format() == Format.ARROW
                ? Positions.byPartition(frame)
                : frame.withColumn(FrameColumns.POSITION, functions.col(RowLayout.ID));
    }

    @Override
    public String toString() {
        String place = files == null ? "the generated images" : files.path().toString();
        return split.equals(Splits.UNDIVIDED) ? place : "the split '" + split + "' of " + place;
    }
}
