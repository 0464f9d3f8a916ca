package io.ringfire.system;
import org.apache.spark.sql.types.StructType;
import java.nio.file.Path;
import org.apache.spark.sql.RowFactory;
import java.io.IOException;
import org.junit.jupiter.api.io.TempDir;
import java.util.TreeMap;
import org.apache.spark.sql.Row;
import java.util.stream.IntStream;
import java.util.Map;
import java.util.stream.Stream;
import java.nio.file.Files;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Tag;
import io.ringfire.nn.Networks;
import org.junit.jupiter.params.provider.CsvSource;
import java.util.List;
import io.ringfire.spark.NetworkClassifier;
import org.junit.jupiter.params.ParameterizedTest;
import org.apache.spark.sql.Dataset;
import java.util.concurrent.TimeUnit;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.linalg.SQLDataTypes;

/** Networks, rows and batches that are large for the memory that Spark gives by default. */
class SizeTest {
    
    @TempDir Path scratch;

    private List<Object> training(int... widths) throws IOException {
        return List.of("train", "--data", Samples.cifarFile(scratch.resolve("data.bin"), 20), "--model",
                Files.writeString(scratch.resolve("net.json"), Networks.mlp(widths).toJson()), "--device", "cpu");
    }

    @ParameterizedTest
    @Tag("cluster")
    @Tag("long")
    @CsvSource({"10, 2048, 1800, 16", "100, 8192, 8192, 1000"})
    void adamTrainsCheckpointsResumesAndScoresOnSmallExecutors(int millions, int first, int second, int third) throws Exception {
        Path run = scratch.resolve("run");
        List<Object> train = List.of(training(first, second, third), "--optimizer", "adam", "--learning-rate", 1e-5, "--schedule", "constant",
                "--batch-size", 10, "--workers", 2);
        watch(millions + "M, train", train, "--epochs", 1, "--out", run).json();
        assertThat(Files.size(run.resolve("model.safetensors"))).isGreaterThan(millions * 4_000_000L);
        Command.Result resumed = watch(millions + "M, resume", train, "--epochs", 2, "--out", run, "--resume");
        assertThat(resumed.err()).contains("Resuming after step 2");
        JsonNode straight = watch(millions + "M, again", train, "--epochs", 2, "--out", scratch.resolve("again")).json();
        assertThat(resumed.json().get("train_loss")).isEqualTo(straight.get("train_loss"));
        assertThat(Files.mismatch(run.resolve("model.safetensors"), scratch.resolve("again/model.safetensors"))).isEqualTo(-1);
        watch(millions + "M, score", "predict", "--model", run, "--data", scratch.resolve("data.bin"), "--device", "cpu",
                "--out", scratch.resolve("scores.csv")).json();
        assertThat(Files.readAllLines(scratch.resolve("scores.csv"))).hasSize(21);
    }

    /** Runs a command with heaps of 1 GiB everywhere, and prints each process's peak resident memory. */
    private static Command.Result watch(String name, Object... arguments) throws Exception {
        Command command = Command.jar(List.of("-Xmx1g"), List.of(arguments), Sessions.twoExecutorFlags()).start();
        Map<Long, Long> peaks = new TreeMap<>();
        ProcessHandle driver = command.process().toHandle();
        while (!command.process().waitFor(200, TimeUnit.MILLISECONDS)) {
            for (ProcessHandle process : Stream.concat(Stream.of(driver), driver.children()).toList()) {
                if (process.info().command().orElse("").endsWith("java")) {
                    peaks.merge(process.pid(), peakMib(process), Math::max);
                }
            }
        }
        System.out.printf("%s: peak MiB of the driver %d, of the executors %s%n", name, peaks.remove(driver.pid()), peaks.values());
        return command.finish();
    }

    private static long peakMib(ProcessHandle process) {
        try {
            return Pattern.compile("VmHWM:\\s+(\\d+)").matcher(Files.readString(Path.of("/proc/" + process.pid() + "/status")))
                    .results().mapToLong(match -> Long.parseLong(match.group(1)) >> 10).sum();
        } catch (IOException ended) {
            return 0;
        }
    }

    @Test
    void tenBillionParametersAreRefusedBeforeMemoryIsTaken() throws Exception {
        Command.Result result = Command.ringfire(training(40_000, 40_000, 40_000, 40_000, 40_000, 40_000, 40_000, 40_000)).run();
        assertThat(result.status()).as(result.err()).isEqualTo(2);
        assertThat(result.err()).contains("11,323,", "spark.driver.memory");
    }

    @Test
    void aBatchOfTwoBillionRowsIsRefusedBeforeMemoryIsTaken() throws Exception {
        Command.Result result = Command.ringfire(training(4), "--batch-size", 2_000_000_000).run();
        assertThat(result.status()).as(result.err()).isEqualTo(2);
        assertThat(result.err()).contains("batch size").doesNotContain("OutOfMemory");
    }

    /** Each partition's sums take 4.9 MB, and the driver accepts less than three of those. */
    @Test
    @Tag("long")
    void theSumsOfWideRowsAreCombinedOnTheExecutors() {
        int width = 1 << 18;
        try (SparkSession spark = Sessions.builder("local[2]").config("spark.driver.maxResultSize", "14m").getOrCreate()) {
            List<Row> rows = IntStream.range(0, 600)
                    .mapToObj(i -> RowFactory.create(Vectors.sparse(width, new int[] {i}, new double[] {1}), i % 2)).toList();
            Dataset<Row> wide = spark.createDataFrame(rows, new StructType().add("features", SQLDataTypes.VectorType()).add("label", "int"));
            assertThat(new NetworkClassifier().setNetwork(Networks.mlp(2)).setDevice("cpu").setMaxIter(1).fit(wide).history("train_loss")).hasSize(1);
        }
    }
}
