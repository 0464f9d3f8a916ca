package io.ringfire.internal.cli;

import io.ringfire.internal.cluster.Cluster;
import io.ringfire.internal.cluster.DeviceOffer;
import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.cluster.Devices;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.compat.Settings;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say which Spark to use, and the session that they give. */
final class SparkOptions {
    @Option(
            names = "--master",
            paramLabel = "URL",
            description = "A Spark cluster. Without it, an embedded Spark runs, with a slot for each worker.")
    private @Nullable String master;

    @Option(names = "--conf", paramLabel = "KEY=VALUE", description = "A Spark or Ringfire setting; may be repeated.")
    private Map<String, String> properties = new LinkedHashMap<>();

    /** Also starts the log, before any of Spark's classes can write to the console. */
    SparkConf conf(int workers) {
        Logs.start();
        SparkConf conf = new SparkConf().setIfMissing("spark.app.name", "ringfire");
        properties.forEach((key, value) -> {
            BadInputException.require(
                    key.startsWith("spark."), "--conf %s is no Spark setting: those start with 'spark.'", key);
            conf.set(key, value);
        });
        if (master != null) {
            conf.setMaster(master);
        }
        if (!conf.contains("spark.master")) {
            int cores = Math.max(
                    workers * conf.getInt("spark.task.cpus", 1),
                    Runtime.getRuntime().availableProcessors());
            conf.setMaster("local[" + cores + "]").setIfMissing("spark.ui.enabled", "false");
            // Nothing leaves this machine, so nothing should listen beyond it.
            conf.setIfMissing("spark.driver.host", "127.0.0.1").setIfMissing("spark.driver.bindAddress", "127.0.0.1");
        }
        if (!Cluster.isLocal(conf) && !conf.contains("spark.submit.deployMode")) {
            ScalaInterop.toOptional(SparkContext.jarOfClass(Main.class))
                    .ifPresent(jar -> conf.set(
                            "spark.jars", conf.contains("spark.jars") ? conf.get("spark.jars") + "," + jar : jar));
        }
        settings(conf);
        return conf.setIfMissing("spark.ui.showConsoleProgress", "false");
    }

    static Settings settings(SparkConf conf) {
        return Settings.of(
                Arrays.stream(conf.getAll()).collect(Collectors.toMap(pair -> pair._1(), pair -> pair._2())));
    }

    /** Where workers run in this JVM, a missing GPU is known before Spark starts. */
    static void requireDevices(SparkConf conf, DeviceRequest request, int workers) {
        if (Cluster.isLocal(conf)) {
            Settings settings = settings(conf);
            DeviceOffer offer = Devices.offer(request, "this machine", settings);
            request.choose(Collections.nCopies(workers, offer), settings.get(Settings.SHARE_GPU));
        }
    }

    static <T> T withSession(SparkConf conf, Function<SparkSession, T> work) {
        SparkSession spark;
        try {
            spark = SparkSession.builder().config(conf).getOrCreate();
        } catch (Exception e) {
            // Scala throws the checked SparkException undeclared.
            if (e instanceof IllegalArgumentException || (e instanceof SparkException && e.getCause() == null)) {
                throw new BadInputException(
                        "Spark cannot start: "
                                + String.valueOf(e.getMessage())
                                        .lines()
                                        .findFirst()
                                        .orElse(""),
                        e);
            }
            throw e;
        }
        try (Resources resources = new Resources()) {
            resources.own(spark::stop);
            resources.own(Console::endProgress);
            return work.apply(spark);
        }
    }
}
