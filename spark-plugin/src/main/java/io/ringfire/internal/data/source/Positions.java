package io.ringfire.internal.data.source;

import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FrameColumns;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * Numbers a source's rows from 0, in the column {@link FrameColumns#POSITION}. It first counts the rows, without
 * reading any column.
 */
public final class Positions {
    static final String PART = "_ringfire_part";
    static final String INDEX = "_ringfire_index";
    private static final String START = "_ringfire_start";

    private Positions() {}

    /** For a scan whose partitions are in order. */
    public static Dataset<Row> byPartition(Dataset<Row> frame) {
        return add(frame, functions.spark_partition_id(), functions.monotonically_increasing_id());
    }

    /** The rows come in order of their part, and then of their index, which must have no gap within a part. */
    static Dataset<Row> add(Dataset<Row> frame, Column part, Column index) {
        return add(frame.select(functions.col("*"), part.as(PART), index.as(INDEX)));
    }

    /** For rows that have the columns {@link #PART} and {@link #INDEX}, which it removes. */
    static Dataset<Row> add(Dataset<Row> indexed) {
        Dataset<Row> counts = indexed.groupBy(PART).agg(functions.count(INDEX), functions.min(INDEX));
        List<Row> starts = new ArrayList<>();
        long start = 0;
        for (Row count : SparkInternals.unwrapping(counts.orderBy(PART)::collectAsList)) {
            starts.add(RowFactory.create(count.get(0), start - count.getLong(2)));
            start += count.getLong(1);
        }
        Dataset<Row> table = indexed.sparkSession()
                .createDataFrame(starts, counts.select(PART).schema().add(START, DataTypes.LongType));
        return indexed.join(table.hint("broadcast"), PART)
                .withColumn(FrameColumns.POSITION, functions.col(START).plus(functions.col(INDEX)))
                .drop(PART, INDEX, START);
    }
}
