package io.ringfire.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ringfire.internal.cuda.FakeGpu;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built jar on HDFS and YARN, which it finds through {@code HADOOP_CONF_DIR} alone. */
@Tag("cluster")
class HadoopTest {
    private static final List<Object> TRAINING = List.of(
            "--data",
            "/data/train.bin",
            "--model",
            "/data/net.json",
            "--epochs",
            2,
            "--batch-size",
            17,
            "--learning-rate",
            0.01,
            "--precision",
            "fp32",
            "--conf",
            "spark.ringfire.cpu.threads=1");

    @TempDir
    static Path scratch;

    private static MiniHadoop hadoop;
    private static JsonNode embedded;

    @BeforeAll
    static void startAndTrainOnTheEmbeddedSpark() throws Exception {
        hadoop = new MiniHadoop(scratch);
        hadoop.upload(Samples.cifarFile(scratch.resolve("train.bin"), 45), "/data/train.bin");
        hadoop.upload(
                Files.writeString(scratch.resolve("net.json"), Samples.smooth().toJson()), "/data/net.json");
        embedded = ringfire("train", TRAINING, "--workers", 2, "--device", "cpu", "--out", "/runs/embedded");
    }

    @AfterAll
    static void stop() {
        hadoop.close();
    }

    private static JsonNode ringfire(Object... arguments) throws Exception {
        return hadoop.on(Command.of(Build.ROOT.resolve("bin/ringfire"), arguments))
                .with(
                        "RINGFIRE_JAVA_OPTS",
                        String.join(" ", Build.QUICK_START) + " " + String.join(" ", ClassArchive.options()))
                .run()
                .json();
    }

    private static SparkHome withTestDefaults(SparkHome spark) throws IOException {
        return spark.withDefaults(
                "spark.yarn.jars local:" + spark.jars() + "/*",
                "spark.ui.enabled false",
                "spark.yarn.report.interval 200ms",
                "spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1",
                "spark.executor.extraJavaOptions -XX:TieredStopAtLevel=1",
                "spark.yarn.appMasterEnv.SPARK_LOCAL_IP 127.0.0.1",
                "spark.executorEnv.SPARK_LOCAL_IP 127.0.0.1");
    }

    private static Command submit(SparkHome spark, String mode, Object... arguments) throws IOException {
        return hadoop.on(withTestDefaults(spark)
                        .command(Build.ROOT.resolve("examples/submit-yarn"), mode, List.of(arguments)))
                .with("CORES", 1)
                .with("MEMORY", "1g")
                .with("OVERHEAD", "1g")
                .with("DEVICE", "cpu");
    }

    private static void assertWholeRun(String out) throws IOException {
        assertThat(hadoop.list(out)).contains("model.json", "model.safetensors", "metrics.jsonl");
        assertThat(hadoop.list(out + "/checkpoints")).contains("step-000000006");
        assertThat(hadoop.list(".ringfire-staging")).isEmpty();
    }

    private static void assertSameAsEmbedded(String out) throws IOException {
        assertWholeRun(out);
        assertThat(hadoop.read(out + "/model.safetensors")).isEqualTo(hadoop.read("/runs/embedded/model.safetensors"));
    }

    @Test
    void dataStagingCheckpointsModelAndPredictionsLieOnHdfs() throws Exception {
        assertThat(embedded.get("steps").asInt()).isEqualTo(6);
        assertWholeRun("/runs/embedded");
        ringfire(
                "predict",
                "--model",
                "/runs/embedded/checkpoints/step-000000006",
                "--data",
                "/data/train.bin",
                "--device",
                "cpu",
                "--out",
                "/predictions.csv");
        assertThat(new String(hadoop.read("/predictions.csv"), UTF_8).lines()).hasSize(46);
    }

    @Test
    void clientModeTrainsToTheSameBits() throws Exception {
        JsonNode summary = submit(SparkHome.spark3(scratch), "client", TRAINING, "--out", "/runs/client")
                .run()
                .json();
        assertThat(summary.get("workers").asInt()).isEqualTo(2);
        assertSameAsEmbedded("/runs/client");
    }

    @Test
    @Tag("long")
    void dynamicAllocationFromNoExecutorsTrainsToTheSameBits() throws Exception {
        SparkHome spark = withTestDefaults(SparkHome.spark3(scratch));
        hadoop.on(spark.submit(
                        "--master",
                        "yarn",
                        "--conf",
                        "spark.dynamicAllocation.enabled=true",
                        Build.JAR,
                        "train",
                        TRAINING,
                        "--workers",
                        2,
                        "--out",
                        "/runs/dynamic"))
                .run()
                .json();
        assertSameAsEmbedded("/runs/dynamic");
    }

    @Test
    @Tag("long")
    void clusterModeTrainsToTheSameBitsAndYarnCallsItASuccess() throws Exception {
        Command.Result result = submit(SparkHome.spark3(scratch), "cluster", TRAINING, "--out", "/runs/cluster")
                .run();
        assertThat(result.status())
                .as("%s%n%s", result.err(), hadoop.logs("stderr"))
                .isZero();
        assertThat(result.err()).contains("final status: SUCCEEDED");
        assertThat(hadoop.logs("stdout"))
                .contains("\"train_loss\":" + embedded.get("train_loss").asDouble());
        assertThat(hadoop.logs("ringfire.log")).contains("Epoch 2/2");
        assertSameAsEmbedded("/runs/cluster");
    }

    /** Only the fake's driver is on the library path. Nothing isolates the containers, so both see the same cards. */
    @Test
    @Tag("long")
    void onSpark4ExecutorsDiscoverTheirGpusAndUseAShippedJdkAndLibraries() throws Exception {
        Path fake = FakeGpu.build();
        Path driver = Files.createDirectory(scratch.resolve("driver"));
        Files.createSymbolicLink(driver.resolve("libcuda.so.1"), fake.resolve("fake.so"));
        Path lib = Files.createDirectories(scratch.resolve("cuda/lib"));
        for (String name : fake.toFile().list((folder, each) -> each.matches("lib(cudnn|cublas|nvrtc).*"))) {
            Files.createSymbolicLink(lib.resolve(name), fake.resolve("fake.so"));
        }
        Path java = Files.createDirectories(scratch.resolve("jdk/bin")).resolve("java");
        Files.writeString(java, "#!/bin/sh\necho the shipped JDK\nexec " + Build.JAVA + " \"$@\"\n");
        assertThat(java.toFile().setExecutable(true)).isTrue();

        Command.Result result = submit(
                        SparkHome.spark4(scratch),
                        "cluster",
                        TRAINING,
                        "--out",
                        "/runs/cuda",
                        List.of(
                                "--conf",
                                "spark.ringfire.gpu.share=true",
                                "--conf",
                                "spark.executorEnv.LD_LIBRARY_PATH=" + driver))
                .with("DEVICE", "cuda")
                .with("JDK_ARCHIVE", archive("jdk"))
                .with("CUDA_ARCHIVE", archive("cuda"))
                .run();
        assertThat(result.status())
                .as("%s%n%s", result.err(), hadoop.logs("stderr"))
                .isZero();
        assertWholeRun("/runs/cuda");
        List<String> output = hadoop.logs("stdout").lines().toList();
        assertThat(output).filteredOn("the shipped JDK"::equals).hasSize(3);
        JsonNode summary = new ObjectMapper()
                .readTree(output.stream()
                        .filter(line -> line.contains("\"device\":\"cuda\""))
                        .findFirst()
                        .orElseThrow());
        assertThat(summary.get("train_loss").asDouble())
                .isCloseTo(embedded.get("train_loss").asDouble(), withinPercentage(2e-3));
    }

    private static Path archive(String folder) throws Exception {
        Path file = scratch.resolve(folder + ".tar.gz");
        assertThat(Command.of("tar", "-czf", file, "-C", scratch.resolve(folder), ".")
                        .run()
                        .status())
                .isZero();
        return file;
    }

    @Test
    @Tag("long")
    void inClusterModeARefusalReachesWhoeverSubmitted() throws Exception {
        Command.Result result = submit(SparkHome.spark3(scratch), "cluster", "--data", "/data/absent")
                .run();
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err()).contains("final status: FAILED", "/data/absent does not exist");
    }
}
