package io.ringfire.system;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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

    /** With that many executor JVMs of one slot each, which see the jar, the tests' classes and any other classes given. */
    static SparkSession.Builder executors(int count, Path... classes) {
        SparkSession.Builder builder = builder("local-cluster[" + count + ",1,1024]");
        executorSettings(classes).forEach(builder::config);
        return builder.config("spark.deploy.maxExecutorRetries", -1);
    }

    /** The command line's flags for two such executors. */
    static List<String> twoExecutorFlags() {
        List<String> flags =
                new ArrayList<>(List.of("--master", "local-cluster[2,1,1024]", "--conf", "spark.ui.enabled=false"));
        executorSettings().forEach((key, value) -> flags.addAll(List.of("--conf", key + "=" + value)));
        return flags;
    }

    /** The archive is of Spark 3's jars. On Spark 4 there is none, and those jars must stay off the class path. */
    private static Map<String, String> executorSettings(Path... classes) {
        List<String> archive = ClassArchive.options();
        Stream<Object> ours = Stream.of(archive.isEmpty() ? Build.JAR : Build.CLASS_PATH, Build.testClasses());
        List<String> quiet =
                List.of("-XX:+UseSerialGC", "-Dlog4j2.configurationFile=org/apache/spark/log4j2-defaults.properties");
        return Map.of(
                "spark.executor.extraClassPath",
                Stream.concat(ours, Stream.of(classes)).map(String::valueOf).collect(joining(File.pathSeparator)),
                "spark.executor.extraJavaOptions",
                Stream.of(Build.QUICK_START, archive, quiet)
                        .flatMap(List::stream)
                        .collect(joining(" ")));
    }
}
