package io.ringfire.internal.data;

import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.RowLayout;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;

/** One split of some data, as fixed-width rows. */
public interface RowSet {
    RowLayout layout();

    /** Empty if the rows have no label, or numbers to predict. */
    List<String> classNames();

    /** It may be an estimate. */
    long rows();

    /** How many invalid rows were left out. */
    default long skipped() {
        return 0;
    }

    /** The rows in any order. */
    JavaRDD<PackedRow> rdd(SparkSession spark);
}
