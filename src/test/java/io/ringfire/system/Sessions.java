package io.ringfire.system;

import java.io.File;
import org.apache.spark.sql.SparkSession;

/** Spark sessions in the test's own JVM. */
final class Sessions {
    private Sessions() {}

    static SparkSession.Builder builder(String master) {
        return SparkSession.builder()
                .master(master)
                .config("spark.ui.enabled", false)
                .config("spark.sql.shuffle.partitions", 3)
                .config("spark.ringfire.cpu.threads", 1);
    }

    /** With that many executor JVMs of one slot each, which see the jar and the tests' classes. */
    static SparkSession.Builder executors(int count) {
        return builder("local-cluster[" + count + ",1,1024]")
                .config("spark.executor.extraClassPath", Build.CLASS_PATH + File.pathSeparator + Build.testClasses())
                .config(
                        "spark.executor.extraJavaOptions",
                        String.join(" ", Build.QUICK_START) + " " + String.join(" ", ClassArchive.options())
                                + " -XX:+UseSerialGC -Dlog4j2.configurationFile=org/apache/spark/log4j2-defaults.properties")
                .config("spark.deploy.maxExecutorRetries", -1);
    }
}
