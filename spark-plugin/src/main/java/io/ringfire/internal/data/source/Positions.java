package io.ringfire.internal.data.source;

import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.data.FrameColumns;
import java.util.ArrayList;
import java.util.Arrays;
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
    private static final String PART = "_ringfire_part";
    private static final String INDEX = "_ringfire_index";
    private static final String START = "_ringfire_start";

    /** The bits of {@code monotonically_increasing_id} that count within a partition. */
    private static final long WITHIN_PARTITION = (1L << 33) - 1;

    private Positions() {}

    /** For a scan whose partitions are in order. */
    public static Dataset<Row> byPartition(Dataset<Row> frame) {
        return add(
                frame,
                functions.spark_partition_id(),
                functions.monotonically_increasing_id().bitwiseAND(WITHIN_PARTITION));
    }

    /** The rows come in order of their part, and then of their index in it. */
    static Dataset<Row> add(Dataset<Row> frame, Column part, Column index) {
        Dataset<Row> counts = frame.select(part.as(PART)).groupBy(PART).count();
        List<Row> starts = new ArrayList<>();
        long start = 0;
        for (Row count : SparkInternals.unwrapping(counts.orderBy(PART)::collectAsList)) {
            starts.add(RowFactory.create(count.get(0), start));
            start += count.getLong(1);
        }
        Dataset<Row> table = frame.sparkSession()
                .createDataFrame(starts, counts.drop("count").schema().add(START, DataTypes.LongType));
        List<Column> columns = new ArrayList<>(
                Arrays.stream(frame.columns()).map(FrameColumns::quoted).toList());
        columns.add(functions.col(START).plus(functions.col(INDEX)).as(FrameColumns.POSITION));
        return frame.select(functions.col("*"), part.as(PART), index.as(INDEX))
                .join(table.hint("broadcast"), PART)
                .select(columns.toArray(Column[]::new));
    }
}
