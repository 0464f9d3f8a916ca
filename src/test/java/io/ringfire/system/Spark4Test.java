package io.ringfire.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.spark.NetworkClassificationModel;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The jar that was built against Spark 3.5, on Spark 4.1. */
@Tag("cluster")
class Spark4Test {
    @TempDir
    Path scratch;

    /** A user's job: scores with the pipeline that the other Spark saved, then trains and saves one of its own. */
    public static final class Exchange {
        private Exchange() {}

        public static void main(String[] arguments) throws IOException {
            try (SparkSession spark = Sessions.builder("local[2]").getOrCreate()) {
                Files.writeString(Path.of(arguments[1]), scores(spark, PipelineModel.load(arguments[0])));
                train(spark).write().save(arguments[2]);
            }
        }

        static PipelineModel train(SparkSession spark) {
            return new Pipeline()
                    .setStages(new PipelineStage[] {
                        Samples.classifier().setNumWorkers(2).setLabels("r", "g", "b")
                    })
                    .fit(Samples.images(spark, 60));
        }

        static String scores(SparkSession spark, PipelineModel model) {
            return model.transform(Samples.images(spark, 20))
                    .select("id", "predictedLabel", "probability")
                    .orderBy("id")
                    .collectAsList()
                    .toString();
        }
    }

    @Test
    @Tag("long")
    void sparkSubmitTrainsOnTwoExecutorsToTheSameBitsAndPredicts() throws Exception {
        SparkHome spark = SparkHome.spark4(scratch)
                .withDefaults("spark.ui.enabled false", "spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1");
        Path data = Samples.cifarFile(scratch.resolve("data.bin"), 45);
        List<Object> train = List.of(
                "train",
                "--data",
                data,
                "--epochs",
                2,
                "--batch-size",
                17,
                "--workers",
                2,
                "--device",
                "cpu",
                "--conf",
                "spark.ringfire.cpu.threads=1",
                "--out");
        Path on3 = scratch.resolve("on3");
        Path on4 = scratch.resolve("on4");
        JsonNode summary = spark.submit("--master", "local-cluster[2,1,1024]", Build.JAR, train, on4)
                .run()
                .json();
        Command.ringfire(train, on3).run().json();
        assertThat(summary.get("workers").asInt()).isEqualTo(2);
        assertThat(on4.resolve("model.safetensors")).hasSameBinaryContentAs(on3.resolve("model.safetensors"));

        List<Object> predict = List.of("predict", "--data", data, "--device", "cpu", "--model");
        spark.submit("--master", "local[2]", Build.JAR, predict, on3, "--out", scratch.resolve("4.csv"))
                .run()
                .json();
        Command.ringfire(predict, on4, "--master", "local[2]", "--out", scratch.resolve("3.csv"))
                .run()
                .json();
        assertThat(Files.readAllLines(scratch.resolve("4.csv")))
                .hasSize(46)
                .isEqualTo(Files.readAllLines(scratch.resolve("3.csv")));
    }

    @Test
    void aPipelineSavedOnEitherSparkLoadsOnTheOther() throws Exception {
        SparkHome spark4 = SparkHome.spark4(scratch);
        Path from3 = scratch.resolve("from3");
        Path from4 = scratch.resolve("from4");
        Path scoresOn4 = scratch.resolve("scores");
        try (SparkSession spark = Sessions.builder("local[2]").getOrCreate()) {
            PipelineModel model = Exchange.train(spark);
            model.write().save(from3.toString());
            Command.Result result = java(spark4, Exchange.class.getName(), from3, scoresOn4, from4);
            assertThat(result.status()).as(result.err()).isZero();

            String scores = Exchange.scores(spark, model);
            assertThat(scoresOn4).hasContent(scores);
            assertThat(from4.resolve("metadata")
                            .toFile()
                            .listFiles(file -> file.getName().startsWith("part-"))[0])
                    .content()
                    .contains("\"sparkVersion\":\"4.1.");
            PipelineModel loaded = PipelineModel.load(from4.toString());
            assertThat(loaded.stages()).singleElement().isInstanceOf(NetworkClassificationModel.class);
            assertThat(Exchange.scores(spark, loaded)).isEqualTo(scores);
        }
    }

    /** Of the classes that use {@link Sessions}: every test that has no tag, or has the tag {@code spark4}. */
    @Test
    @Timeout(1200)
    @Tag("long")
    void theSparkFacingTestsPass() throws Exception {
        List<String> selection = new ArrayList<>();
        try (Stream<Path> files = Files.list(Build.testClasses().resolve("io/ringfire/system"))) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith("Test.class")).toList()) {
                if (Files.readString(file, ISO_8859_1).contains("io/ringfire/system/Sessions")) {
                    selection.add("--select-class=io.ringfire.system."
                            + file.getFileName().toString().replace(".class", ""));
                }
            }
        }
        Command.Result result = java(
                SparkHome.spark4(scratch),
                "org.junit.platform.console.ConsoleLauncher",
                List.of("execute", "--disable-ansi-colors", "--fail-if-no-tests", "--include-tag=none() | spark4"),
                selection);
        assertThat(result.status()).as("%s%n%s", result.out(), result.err()).isZero();
        assertThat(result.out()).contains("EstimatorTest");
    }

    /** On Spark 4's jars, with nothing of this JVM's class path but Ringfire and the test libraries. */
    private static Command.Result java(SparkHome spark, Object... arguments) throws Exception {
        String ours = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(
                        entry -> Path.of(entry)
                                .getFileName()
                                .toString()
                                .matches(
                                        "test-classes|(ringfire|junit-(jupiter|platform)|opentest4j|open-test|assertj|byte-buddy).*"))
                .collect(Collectors.joining(File.pathSeparator));
        return spark.command(
                        Build.JAVA,
                        "@" + Build.ROOT.resolve("bin/jvm.options"),
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx3g",
                        "-Dringfire.root=" + Build.ROOT,
                        "-cp",
                        ours + File.pathSeparator + spark.jars() + "/*",
                        List.of(arguments))
                .run();
    }
}
