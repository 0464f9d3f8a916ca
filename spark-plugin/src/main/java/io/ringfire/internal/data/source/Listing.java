package io.ringfire.internal.data.source;

import java.util.List;
import org.apache.spark.sql.types.StructType;

/** One split of a source, as the driver sees it. */
interface Listing {
    StructType schema();

    /** Roughly its size on disk. */
    long bytes();

    /** In row order, each of about that size where the files can be cut so. */
    List<ScanPartition> slices(long targetBytes);
}
