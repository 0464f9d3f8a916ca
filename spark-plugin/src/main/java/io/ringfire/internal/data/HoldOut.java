package io.ringfire.internal.data;

import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** Chooses a tenth of the rows for validation. The choice does not depend on their order or partitioning. */
public final class HoldOut {
    /** True for those rows. */
    public static final String COLUMN = "_ringfire_held_out";

    private static final int ONE_IN = 10;

    private HoldOut() {}

    /** Goes by a hash of the columns that training reads; null names are passed over. Of equal rows, every tenth is held out. */
    public static Dataset<Row> mark(Dataset<Row> frame, Stream<@Nullable String> columns) {
        Column hash = functions.xxhash64(columns.filter(Objects::nonNull)
                .map(name -> FrameColumns.quoted(
                        FrameColumns.field(frame.schema(), name).name()))
                .toArray(Column[]::new));
        Column key = functions.col(COLUMN);
        Column copy = functions.row_number().over(Window.partitionBy(key).orderBy(key));
        return frame.withColumn(COLUMN, hash)
                .withColumn(COLUMN, functions.pmod(key, functions.lit(ONE_IN)).equalTo(copy.mod(ONE_IN)));
    }
}
