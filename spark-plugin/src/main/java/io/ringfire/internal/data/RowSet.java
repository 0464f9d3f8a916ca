package io.ringfire.internal.data;

import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.RowLayout;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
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

    /** The class of each name in the source, if those differ from the classes' own. */
    default Map<String, Integer> renamed() {
        return Map.of();
    }

    /** Frees what Spark holds for these rows, once they are no longer needed. */
    default void release() {}

    /** The classes of all these splits. Each split has these, or only the first of them. */
    static List<String> classesOf(Collection<RowSet> splits) {
        return splits.stream()
                .map(RowSet::classNames)
                .max(Comparator.comparingInt(List::size))
                .orElseThrow();
    }

    /** The rows in any order. */
    JavaRDD<PackedRow> rdd(SparkSession spark);
}
