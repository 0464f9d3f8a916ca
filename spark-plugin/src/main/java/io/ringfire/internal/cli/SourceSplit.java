package io.ringfire.internal.cli;

import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.data.FrameColumns;
import io.ringfire.internal.data.RowSet;
import io.ringfire.internal.data.source.DataLocation;
import io.ringfire.internal.data.source.ParquetFiles;
import io.ringfire.internal.data.source.Positions;
import io.ringfire.internal.data.source.RingfireTable;
import io.ringfire.internal.data.source.TextFiles;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * One split of the data that a flag names.
 *
 * @param location null for the generated images
 * @param packed its rows, if they are of fixed width as they lie, and so need no Spark to be described
 * @param table its files, if Spark's own readers read them
 * @param optional whether it was only found beside the training data, and may be passed over if it has no labels
 */
record SourceSplit(
        @Nullable DataLocation location,
        String split,
        @Nullable RowSet packed,
        @Nullable ArrowFiles table,
        boolean optional) {
    SourceSplit asOptional() {
        return new SourceSplit(location, split, packed, table, true);
    }

    boolean isImageTree() {
        return location != null && location.format() == DataLocation.Format.IMAGE;
    }

    /** With each row's {@link FrameColumns#POSITION}. */
    Dataset<Row> frame(SparkSession spark, List<String> ignoredColumns, Map<String, String> csvOptions) {
        if (location == null) {
            throw new BadInputException("the flags that say how to read data need --data");
        }
        if (table != null) {
            Dataset<Row> frame = switch (location.format()) {
                case PARQUET -> ParquetFiles.read(spark, table);
                case CSV -> TextFiles.csv(spark, table, csvOptions);
                default -> TextFiles.jsonLines(spark, table);
            };
            return frame.drop(ignoredColumns.toArray(String[]::new));
        }
        Dataset<Row> frame = spark.read()
                .format(RingfireTable.FORMAT)
                .option(RingfireTable.SPLIT, split)
                .option(RingfireTable.IGNORE_COLUMNS, String.join(",", ignoredColumns))
                .load(location.path().toString());
        return location.format() == DataLocation.Format.ARROW
                ? Positions.byPartition(frame)
                : frame.withColumn(FrameColumns.POSITION, functions.col(RowLayout.ID));
    }

    /** Says what was passed over where these lie, once for each place. */
    static void sayNotes(Collection<SourceSplit> sources) {
        sources.stream()
                .map(SourceSplit::location)
                .filter(Objects::nonNull)
                .flatMap(place -> place.notes().stream())
                .distinct()
                .forEach(Console::say);
    }

    @Override
    public String toString() {
        String place =
                location == null ? "the generated images" : location.path().toString();
        return split.equals(Splits.UNDIVIDED) ? place : "the split '" + split + "' of " + place;
    }
}
