package io.ringfire.internal.compat;

import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;

/** Says in Spark's UI what the jobs of this thread are for. The job group stays, so cancelling by it still works. */
public final class JobLabel {
    private static final String PROPERTY = "spark.job.description";

    private JobLabel() {}

    public static <T> T during(SparkSession spark, String activity, Supplier<T> jobs) {
        SparkContext context = spark.sparkContext();
        String before = context.getLocalProperty(PROPERTY);
        context.setLocalProperty(PROPERTY, "Ringfire: " + activity);
        try {
            return jobs.get();
        } finally {
            context.setLocalProperty(PROPERTY, before);
        }
    }
}
