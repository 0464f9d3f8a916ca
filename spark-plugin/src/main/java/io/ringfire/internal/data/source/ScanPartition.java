package io.ringfire.internal.data.source;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/** What one task reads. */
interface ScanPartition extends Serializable {
    /** Each row holds these columns' values, in this order and in the classes that Catalyst uses. */
    Rows open(Configuration conf, List<String> columns);

    /** Rows, and what releases their files. */
    record Rows(Iterator<? extends List<@Nullable Object>> values, Runnable release) {}
}
