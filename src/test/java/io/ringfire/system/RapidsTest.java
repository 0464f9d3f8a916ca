package io.ringfire.system;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.cuda.FakeGpu;
import io.ringfire.nn.Networks;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Beside the real RAPIDS Accelerator, whose jar {@code RINGFIRE_RAPIDS} names. */
class RapidsTest {
    @TempDir
    Path scratch;

    /** A user's job, in which a query over Parquet feeds a fit on CUDA. */
    public static final class Pipeline {
        private Pipeline() {}

        public static void main(String[] arguments) {
            boolean large = arguments[1].equals("large");
            try (SparkSession spark = SparkSession.builder().getOrCreate()) {
                spark.range(large ? 4096 : 80).write().parquet(arguments[0]);
                String pixels = IntStream.range(0, 3)
                        .mapToObj(channel -> "array_repeat(cast(id % 7 + if(id % 3 = " + channel + ", 9, 0) as float), "
                                + (large ? 1024 : 100) + ")")
                        .collect(Collectors.joining(", "));
                Dataset<Row> rows = spark.read()
                        .parquet(arguments[0])
                        .filter(col("id").mod(2).equalTo(0))
                        .selectExpr("concat(" + pixels + ") as image", "cast(id % 3 as int) as label");
                System.out.println(rows.queryExecution().executedPlan());
                NetworkClassifier classifier = Samples.classifier().setDevice("cuda");
                // ResNet-9 at this batch needs more than RAPIDS leaves outside its pool.
                NetworkClassificationModel model = (large
                                ? classifier
                                        .setNetwork(Networks.resnet9())
                                        .setInputShape(3, 32, 32)
                                        .setBatchSize(1024)
                                : classifier.setPrecision("fp32"))
                        .fit(rows);
                System.out.println("scored "
                        + model.transform(rows)
                                .select("prediction")
                                .collectAsList()
                                .size() + " rows");
            }
        }
    }

    private Command submit(String size, Object... options) {
        return Command.of(
                Build.JAVA,
                "@" + Build.ROOT.resolve("bin/jvm.options"),
                "-XX:TieredStopAtLevel=1",
                "-Xmx4g",
                ClassArchive.options(),
                "-Dlog4j2.configurationFile=org/apache/spark/log4j2-defaults.properties",
                "-cp",
                Build.CLASS_PATH + File.pathSeparator + Build.testClasses(),
                "org.apache.spark.deploy.SparkSubmit",
                List.of(
                        "--master",
                        "local[2]",
                        "--jars",
                        Build.tool("RINGFIRE_RAPIDS"),
                        "--class",
                        Pipeline.class.getName()),
                List.of(
                        "--conf",
                        "spark.ui.enabled=false",
                        "--conf",
                        "spark.plugins=com.nvidia.spark.SQLPlugin,io.ringfire.spark.RingfirePlugin"),
                List.of(options),
                List.of("spark-internal", scratch.resolve("table"), size));
    }

    @Test
    @Tag("rapids")
    void whereRapidsOnlyExplainsAFitOnTheFakeCardLeavesItAlone() throws Exception {
        Command.Result result = submit(
                        "small",
                        List.of(
                                "--conf",
                                "spark.rapids.sql.mode=explainOnly",
                                "--conf",
                                "spark.rapids.sql.explain=ALL"),
                        List.of("--conf", "spark.rapids.skipGpuArchitectureCheck=true"))
                .with("LD_LIBRARY_PATH", FakeGpu.build())
                .run();
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out()).contains("scored 40 rows");
        assertThat(result.err()).contains("<FilterExec> will run on GPU").doesNotContain("RAPIDS' pool");
    }

    @Test
    @Tag("gpu")
    void aQueryOnTheGpuFeedsAFitWithDefaultSettings() throws Exception {
        Command.Result result = submit("large").run();
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.out()).contains("GpuFilter", "scored 2048 rows");
        assertThat(result.err()).contains("Taking device memory from RAPIDS' pool");
    }
}
