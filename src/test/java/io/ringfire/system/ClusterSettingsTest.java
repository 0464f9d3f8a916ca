package io.ringfire.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Networks;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Settings that managed clusters turn on, all at once: dynamic allocation, speculation, strict Kryo and disk encryption. */
@Tag("cluster")
class ClusterSettingsTest {
    @TempDir
    static Path scratch;

    private static SparkSession spark;
    private static Weights want;

    @BeforeAll
    static void start() throws IOException {
        try (SparkSession plain = Sessions.builder("local[2]").getOrCreate()) {
            want = Samples.weights(classifier().fit(Samples.images(plain, 80)), scratch);
        }
        spark = Sessions.executors(2)
                .config("spark.dynamicAllocation.enabled", true)
                .config("spark.speculation", true)
                .config("spark.speculation.task.duration.threshold", "100ms")
                .config("spark.serializer", KryoSerializer.class.getName())
                .config("spark.kryo.registrationRequired", true)
                .config("spark.io.encryption.enabled", true)
                .config("spark.ringfire.stagingDir", scratch.resolve("staging").toString())
                .getOrCreate();
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static NetworkClassifier classifier() {
        return Samples.classifier().setNumWorkers(2).setValidationIndicatorCol("held_out");
    }

    @Test
    void fitsThatEachNeedEverySlotQueueAndGiveTheSameBits() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            Callable<NetworkClassificationModel> fit = () -> classifier().fit(Samples.images(spark, 80));
            for (Future<NetworkClassificationModel> model : threads.invokeAll(List.of(fit, fit, fit))) {
                assertThat(Samples.weights(model.get(), scratch)).isEqualTo(want);
                assertThat(model.get()
                                .transform(Samples.images(spark, 20))
                                .select("prediction")
                                .collectAsList())
                        .hasSize(20);
            }
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void theNextFitRemovesRowsThatAKilledDriverHasLeft() throws IOException {
        Path left = Files.createDirectories(scratch.resolve("staging/ringfire-staging-left"));
        Files.setLastModifiedTime(Files.createFile(left.resolve("_running-old-1")), FileTime.fromMillis(0));
        Path live = Files.createDirectories(scratch.resolve("staging/ringfire-staging-live"));
        Files.createFile(live.resolve("_running-new-1"));
        classifier().fit(Samples.images(spark, 80));
        assertThat(scratch.resolve("staging").toFile().list()).containsExactly("ringfire-staging-live");
    }

    @Test
    @Tag("long")
    void stagedRowsAreEncrypted() throws Exception {
        String secret = "a secret of 32 bytes in each row";
        Dataset<Row> rows =
                spark.range(40).selectExpr("cast('" + secret + "' as binary) as features", "id % 2 as label");
        Thread fit = new Thread(() -> assertThatThrownBy(() -> new NetworkClassifier()
                        .setNetwork(Networks.mlp(4))
                        .setInputShape(32)
                        .setDevice("cpu")
                        .setMaxIter(1_000_000)
                        .fit(rows))
                .isInstanceOf(CancellationException.class));
        Log log = Log.fromNow();
        fit.start();
        try {
            Await.until("it trains", Duration.ofMinutes(2), () -> log.text().contains("Epoch 1/"));
            try (Stream<Path> files = Files.walk(scratch.resolve("staging"))) {
                assertThat(files.filter(file -> file.toString().endsWith(".arrow")))
                        .isNotEmpty()
                        .allSatisfy(file ->
                                assertThat(Files.readString(file, ISO_8859_1)).doesNotContain(secret, "ARROW1"));
            }
        } finally {
            fit.interrupt();
            fit.join();
        }
    }

    @Test
    @Tag("long")
    void theCommandLineNeedsNoKryoRegistrationsEither() throws Exception {
        List<String> strict = List.of(
                "--conf",
                "spark.serializer=" + KryoSerializer.class.getName(),
                "--conf",
                "spark.kryo.registrationRequired=true");
        Path data = Samples.cifarFile(scratch.resolve("data.bin"), 20);
        Path folder = scratch.resolve("folder");
        Path run = scratch.resolve("run");
        Command.ringfire("convert", data, folder, strict).run().json();
        Command.ringfire(
                        "train",
                        "--data",
                        folder,
                        "--test-data",
                        data,
                        "--epochs",
                        1,
                        "--workers",
                        2,
                        "--out",
                        run,
                        strict)
                .run()
                .json();
        Command.ringfire("predict", "--model", run, "--data", data, "--out", scratch.resolve("scores.csv"), strict)
                .run()
                .json();
        assertThat(Files.readAllLines(scratch.resolve("scores.csv"))).hasSize(21);
        Command.Result doctor =
                Command.ringfire("doctor", "--workers", 2, strict).run();
        assertThat(doctor.status()).as(doctor.out() + doctor.err()).isZero();
    }
}
