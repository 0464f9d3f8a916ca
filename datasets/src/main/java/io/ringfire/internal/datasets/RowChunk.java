package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/** A few megabytes of a source's rows, with consecutive ids, that one Spark task reads. */
public interface RowChunk extends Serializable {
    long firstId();

    int count();

    /** The rows in source order. */
    List<PackedRow> read(Configuration conf);
}
