package io.ringfire.internal.data.source;

import io.ringfire.internal.data.ChunkedRows;
import io.ringfire.internal.datasets.ChunkedData;
import io.ringfire.internal.datasets.GeneratedImages;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.Split;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;

/** The generated images as a DataFrame, with the columns of CIFAR's splits "train,test". */
public final class GeneratedFrame {
    private GeneratedFrame() {}

    public static Dataset<Row> of(SparkSession spark) {
        ChunkedData data = GeneratedImages.open();
        return spark.createDataFrame(
                rows(spark, data, Split.TRAIN).union(rows(spark, data, Split.TEST)),
                PackedColumns.schema(data.layout(), data.classNames()).add(Split.TEST, DataTypes.BooleanType, false));
    }

    private static JavaRDD<Row> rows(SparkSession spark, ChunkedData data, String split) {
        RowLayout layout = data.layout();
        return new ChunkedRows(data, split).rdd(spark).map(row -> {
            List<Object> values = new ArrayList<>(List.of(row.id()));
            layout.columns()
                    .forEach(column -> values.add(
                            PackedColumns.value(column, RowLayout.view(row.content()), layout.offset(column.name()))));
            values.add(split.equals(Split.TEST));
            return RowFactory.create(values.toArray());
        });
    }
}
