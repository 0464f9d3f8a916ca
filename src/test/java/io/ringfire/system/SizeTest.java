package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.internal.cluster.Cluster;
import io.ringfire.internal.cluster.DeviceRequest;
import io.ringfire.internal.compat.SparkInternals;
import io.ringfire.internal.cpu.HostMemory;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Networks, rows and batches that are large for the memory that Spark gives by default. */
class SizeTest {

    @TempDir
    Path scratch;

    private List<Object> training(int... widths) throws IOException {
        return List.of(
                "train",
                "--data",
                Samples.cifarFile(scratch.resolve("data.bin"), 20),
                "--model",
                Files.writeString(
                        scratch.resolve("net.json"), Networks.mlp(widths).toJson()),
                "--device",
                "cpu");
    }

    @ParameterizedTest
    @Tag("cluster")
    @Tag("long")
    @CsvSource({"10, 2048, 1800, 16", "100, 8192, 8192, 1000"})
    void adamTrainsCheckpointsResumesAndScoresOnSmallExecutors(int millions, int first, int second, int third)
            throws Exception {
        Path run = scratch.resolve("run");
        List<Object> train = List.of(
                training(first, second, third),
                "--optimizer",
                "adam",
                "--learning-rate",
                1e-5,
                "--schedule",
                "constant",
                "--batch-size",
                10,
                "--workers",
                2);
        watch(millions + "M, train", train, "--epochs", 1, "--out", run).json();
        assertThat(Files.size(run.resolve("model.safetensors"))).isGreaterThan(millions * 4_000_000L);
        Command.Result resumed = watch(millions + "M, resume", train, "--epochs", 2, "--out", run, "--resume");
        assertThat(resumed.err()).contains("Resuming after step 2");
        JsonNode straight = watch(millions + "M, again", train, "--epochs", 2, "--out", scratch.resolve("again"))
                .json();
        assertThat(resumed.json().get("train_loss")).isEqualTo(straight.get("train_loss"));
        assertThat(Files.mismatch(run.resolve("model.safetensors"), scratch.resolve("again/model.safetensors")))
                .isEqualTo(-1);
        watch(
                        millions + "M, score",
                        "predict",
                        "--model",
                        run,
                        "--data",
                        scratch.resolve("data.bin"),
                        "--device",
                        "cpu",
                        "--out",
                        scratch.resolve("scores.csv"))
                .json();
        assertThat(Files.readAllLines(scratch.resolve("scores.csv"))).hasSize(21);
    }

    /** Runs a command with heaps of 1 GiB everywhere, and prints each process's peak resident memory. */
    private static Command.Result watch(String name, Object... arguments) throws Exception {
        Command command = Command.jar(List.of("-Xmx1g"), List.of(arguments), Sessions.twoExecutorFlags())
                .start();
        Map<Long, Long> peaks = new TreeMap<>();
        ProcessHandle driver = command.process().toHandle();
        while (!command.process().waitFor(200, TimeUnit.MILLISECONDS)) {
            for (ProcessHandle process :
                    Stream.concat(Stream.of(driver), driver.children()).toList()) {
                if (process.info().command().orElse("").endsWith("java")) {
                    peaks.merge(process.pid(), peakMib(process), Math::max);
                }
            }
        }
        System.out.printf(
                "%s: peak MiB of the driver %d, of the executors %s%n",
                name, peaks.remove(driver.pid()), peaks.values());
        return command.finish();
    }

    private static long peakMib(ProcessHandle process) {
        try {
            return Pattern.compile("VmHWM:\\s+(\\d+)")
                    .matcher(Files.readString(Path.of("/proc/" + process.pid() + "/status")))
                    .results()
                    .mapToLong(match -> Long.parseLong(match.group(1)) >> 10)
                    .sum();
        } catch (IOException ended) {
            return 0;
        }
    }

    @Test
    void theLeastOverheadCountsWhereSparkHasThatSetting() {
        SparkConf conf = new SparkConf(false).setMaster("yarn").set("spark.executor.minMemoryOverhead", "1g");
        assertThatThrownBy(
                        () -> Cluster.checkMemory(conf, new DeviceRequest("cpu", "auto"), 1, () -> 2L << 30, () -> 0))
                .hasMessageContaining(SparkInternals.isSpark3() ? "allows 384 MiB" : "allows 1024 MiB");
    }

    @Test
    void workersOnOneHostDivideItsFreeMemory() {
        assertThat(HostMemory.share(1, 1000)).isPositive().isLessThan(HostMemory.share(1, 1) / 10);
    }

    @Test
    void tenBillionParametersAreRefusedBeforeMemoryIsTaken() throws Exception {
        Command.Result result = Command.ringfire(
                        training(IntStream.generate(() -> 16_000).limit(41).toArray()))
                .run();
        assertThat(result.status()).as(result.err()).isEqualTo(2);
        assertThat(result.err()).contains("10,289,", "spark.driver.memory");
    }

    @ParameterizedTest
    @ValueSource(ints = {50_000, 50_000_000, 2_000_000_000})
    void aHugeBatchIsRefusedBeforeMemoryIsTaken(int rows) throws Exception {
        Command.Result result = Command.ringfire(
                        training(4), "--batch-size", rows, "--conf", "spark.ringfire.deviceMemory=100m")
                .run();
        assertThat(result.status()).as(result.err()).isEqualTo(2);
        assertThat(result.err()).contains("batch size").doesNotContain("OutOfMemory");
    }

    /** Each partition's sums take 4.9 MB, and the driver accepts less than three of those. */
    @Test
    @Tag("long")
    void theSumsOfWideRowsAreCombinedOnTheExecutors() {
        int width = 1 << 18;
        try (SparkSession spark = Sessions.builder("local[2]")
                .config("spark.driver.maxResultSize", "14m")
                .getOrCreate()) {
            List<Row> rows = IntStream.range(0, 600)
                    .mapToObj(i -> RowFactory.create(Vectors.sparse(width, new int[] {i}, new double[] {1}), i % 2))
                    .toList();
            Dataset<Row> wide = spark.createDataFrame(
                    rows,
                    new StructType().add("features", SQLDataTypes.VectorType()).add("label", "int"));
            // Only a linear layer reads sparse vectors, so this network has them staged dense.
            Network dense = Network.of(Tensor.input("features").tanh().apply("head", Layers.linearToClasses()));
            assertThat(new NetworkClassifier()
                            .setNetwork(dense)
                            .setDevice("cpu")
                            .setMaxIter(1)
                            .fit(wide)
                            .history("train_loss"))
                    .hasSize(1);
        }
    }
}
