package io.ringfire.internal.compat;

import java.util.Iterator;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;

/**
 * An iterator that stops when its task is killed. Some of Spark's own sources keep reading, and so hold the task's
 * slot.
 */
public final class InterruptibleRows<T> implements Iterator<T> {
    private final TaskContext task = TaskContext.get();
    private final Iterator<T> rows;

    InterruptibleRows(Iterator<T> rows) {
        this.rows = rows;
    }

    public static <T> JavaRDD<T> rows(Dataset<T> frame) {
        return frame.javaRDD().mapPartitions(rows -> new InterruptibleRows<>(rows));
    }

    @Override
    public boolean hasNext() {
        if (task.isInterrupted()) {
            throw new TaskKilledException();
        }
        return rows.hasNext();
    }

    @Override
    public T next() {
        return rows.next();
    }
}
