package io.ringfire.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.spark.NetworkClassificationModel;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The one jar on each line of Spark, and on a Java that is too old for it. */
@Tag("cluster")
@Tag("long")
class VersionsTest {
    @TempDir
    Path scratch;

    /** The two that the other tests use are from before AES-GCM was mended. */
    static Stream<Arguments> distributions() {
        return Stream.concat(
                Stream.of("RINGFIRE_SPARK3_HOME", "RINGFIRE_SPARK4_HOME")
                        .map(name -> Arguments.of(Build.tool(name), "CTR")),
                Stream.of(Build.tool("RINGFIRE_SPARK_LINES").toString().split(":"))
                        .map(home -> Arguments.of(Path.of(home), "GCM")));
    }

    /** A user's job: trains on two executors, opens Spark's tab, saves, loads and scores. */
    public static final class UsersJob {
        private UsersJob() {}

        public static void main(String[] arguments) throws IOException {
            try (SparkSession spark = SparkSession.builder().getOrCreate()) {
                Dataset<Row> rows = Samples.images(spark, 60);
                Samples.classifier().setNumWorkers(2).fit(rows).write().save(arguments[0]);
                System.out.println("scored "
                        + NetworkClassificationModel.load(arguments[0])
                                .transform(rows)
                                .where("prediction >= 0")
                                .count());
                try (InputStream tab = URI.create(
                                spark.sparkContext().uiWebUrl().get() + "/ringfire/")
                        .toURL()
                        .openStream()) {
                    System.out.println(new String(tab.readAllBytes(), UTF_8));
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("distributions")
    void theJarLinksTrainsAndShowsItsTab(Path distribution, String cipherMode) throws Exception {
        SparkHome spark = SparkHome.of(distribution, scratch)
                .withDefaults(
                        "spark.plugins io.ringfire.spark.RingfirePlugin",
                        "spark.ui.port 0",
                        "spark.authenticate true",
                        "spark.authenticate.secret test",
                        "spark.network.crypto.enabled true",
                        "spark.network.crypto.cipher AES/" + cipherMode + "/NoPadding",
                        "spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1");
        List<File> jars = List.of(spark.jars().toFile().listFiles());
        assertThat(Linkage.missingFrom(jars)).isEmpty();
        assertThat(Linkage.missingFrom(jars.stream()
                        .filter(jar -> !jar.getName().startsWith("spark-network-common"))
                        .toList()))
                .isNotEmpty();

        Path model = scratch.resolve("model");
        Command.Result result = spark.submit(
                        "--master",
                        "local-cluster[2,1,1024]",
                        "--driver-class-path",
                        Build.testClasses() + ":" + Build.JAR,
                        "--class",
                        UsersJob.class.getName(),
                        Build.JAR,
                        model)
                .run();
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out()).contains("scored 60", "<svg");
        try (SparkSession local = Sessions.builder("local[2]").getOrCreate()) {
            assertThat(Samples.weights(model))
                    .isEqualTo(Samples.weights(
                            Samples.classifier().setNumWorkers(2).fit(Samples.images(local, 60)), scratch));
        }
    }

    @Test
    void onJava11OtherWorkGoesOnAndRingfireAsksFor17() throws Exception {
        Path java11 = Build.tool("RINGFIRE_JAVA11");
        SparkHome spark = SparkHome.spark3(scratch);
        Path script = Files.writeString(scratch.resolve("job.scala"), """
                spark.range(7).write.format("parquet").save("%1$s")
                println("rows " + spark.read.format("parquet").load("%1$s").count())
                println(scala.util.Try(spark.read.format("ringfire").load("%1$s")))
                sys.exit(0)
                """.formatted(scratch.resolve("table")));
        Command.Result shell = spark.submit(
                        "--master",
                        "local[1]",
                        "--jars",
                        Build.JAR,
                        "--conf",
                        "spark.ui.enabled=false",
                        "--conf",
                        "spark.sql.catalogImplementation=in-memory",
                        "--conf",
                        "spark.plugins=io.ringfire.spark.RingfirePlugin",
                        "--class",
                        "org.apache.spark.repl.Main",
                        "spark-shell",
                        "-usejavacp",
                        "-I",
                        script)
                .with("JAVA_HOME", java11)
                .run();
        assertThat(shell.out())
                .as(shell.err())
                .contains("rows 7", "Ringfire needs Java 17 or later, but this is Java 11");

        Command.Result command =
                spark.submit(Build.JAR, "doctor").with("JAVA_HOME", java11).run();
        assertThat(command.status()).isEqualTo(2);
        assertThat(command.err()).contains("ringfire: Ringfire needs Java 17");
    }
}
