package io.ringfire.system;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.cluster.RankHook;
import io.ringfire.internal.cuda.FakeGpu;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Executor JVMs whose driver is the fake, with GPUs that a standalone worker hands out. */
@Tag("native")
class GpuBindingTest {
    private static final String CARD_0 = "GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf";
    private static final String CARD_1 = "GPU-b0b1b2b3-b4b5-b6b7-b8b9-babbbcbdbebf";
    private static final String REPORTS = "spark.test.reports";

    @TempDir
    Path scratch;

    /** Has each rank write down what Spark gave it, and which cards its process has ever opened. */
    public static final class Witness implements RankHook {
        @Override
        public void advanced(int attempt, int rank, RankControl.Phase phase, long step) {
            TaskContext task = TaskContext.get();
            List<Long> openings = FakeGpu.openings();
            String report = "address " + task.resourcesJMap().get("gpu").addresses()[0] + ", " + task.cpus()
                    + " cores, opened "
                    + Stream.of(0, 1, 2).filter(card -> openings.get(card) > 0).toList();
            try {
                Files.writeString(Path.of(SparkEnv.get().conf().get(REPORTS), "rank" + rank), report);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private SparkSession.Builder cluster(String master, String... addresses) throws Exception {
        Path resources = Files.writeString(
                scratch.resolve("gpus.json"),
                "[{\"id\": {\"componentName\": \"spark.worker\", \"resourceName\": \"gpu\"}, \"addresses\": [\""
                        + String.join("\", \"", addresses) + "\"]}]");
        Path fakeClasses = Path.of(FakeGpu.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        return Sessions.executors(1, fakeClasses)
                .master(master)
                .config("spark.executorEnv.LD_LIBRARY_PATH", FakeGpu.build().toString())
                .config("spark.worker.resourcesFile", resources.toString())
                .config("spark.worker.resource.gpu.amount", addresses.length)
                .config("spark.executor.resource.gpu.amount", 1)
                .config("spark.task.resource.gpu.amount", 1)
                .config("spark.ringfire.internal.hook", Witness.class.getName())
                .config(REPORTS, scratch.toString());
    }

    private static NetworkClassifier classifier(String device, int workers) {
        return Samples.classifier()
                .setSchedule(Schedule.constant())
                .setMaxIter(1)
                .setPrecision("fp32")
                .setDevice(device)
                .setNumWorkers(workers);
    }

    private List<String> fit(SparkSession spark, int workers) throws IOException {
        classifier("auto", workers).fit(Samples.images(spark, 40));
        return reports(workers);
    }

    private List<String> reports(int workers) throws IOException {
        List<String> reports = new ArrayList<>();
        for (int rank = 0; rank < workers; rank++) {
            reports.add(Files.readString(scratch.resolve("rank" + rank)));
        }
        return reports;
    }

    private static double[] probabilities(SparkSession spark, NetworkClassificationModel model, String device) {
        return model
                .setDevice(device)
                .setPrecision("fp32")
                .transform(Samples.images(spark, 40))
                .orderBy("id")
                .select("probability")
                .collectAsList()
                .stream()
                .flatMapToDouble(row -> Arrays.stream(row.<Vector>getAs(0).toArray()))
                .toArray();
    }

    @Test
    @Tag("long")
    void twoExecutorsEachTakeTheWholeOfTheirOwnCardAndAgreeWithTheCpu() throws Exception {
        try (SparkSession spark = cluster("local-cluster[1,4,2048]", "0", "1")
                .config("spark.executorEnv.CUDA_VISIBLE_DEVICES", "2,1,0")
                .config("spark.executor.cores", 2)
                .config("spark.task.resource.gpu.amount", 0.5)
                .getOrCreate()) {
            NetworkClassificationModel onCpu = classifier("cpu", 1).fit(Samples.images(spark, 40));
            assertThat(reports(1)).singleElement().asString().endsWith("1 cores, opened []");
            SameMathematics.assertAgree(classifier("cuda", 2).fit(Samples.images(spark, 40)), onCpu, scratch);
            assertAgrees(
                    "probabilities", probabilities(spark, onCpu, "cuda"), probabilities(spark, onCpu, "cpu"), 1e-5);

            assertThat(fit(spark, 2))
                    .containsExactlyInAnyOrder("address 0, 2 cores, opened [0]", "address 1, 2 cores, opened [1]");
            assertThatThrownBy(() -> fit(spark, 3)).hasMessageContainingAll("3 workers", "only 2");
        }
    }

    @Test
    void containersThatShowTheSameSoleCardAreRefusedUnlessTheyMayShare() throws Exception {
        try (SparkSession spark = cluster("local-cluster[1,2,2048]", "5", "7")
                .config("spark.executorEnv.FAKE_CONTAINER_GPUS", "1")
                .config("spark.executor.cores", 1)
                .getOrCreate()) {
            assertThatThrownBy(() -> fit(spark, 2))
                    .hasMessageContainingAll("would share " + CARD_1, "spark.ringfire.gpu.share");
            spark.conf().set("spark.ringfire.gpu.share", true);
            assertThat(fit(spark, 2))
                    .containsExactlyInAnyOrder("address 5, 1 cores, opened [1]", "address 7, 1 cores, opened [1]");
        }
    }

    @Test
    @Tag("spark4")
    void anExecutorWithTwoCardsInFractionsHoldsAWorkerOnEachWhereSparkCanKeepThemApart() throws Exception {
        try (SparkSession spark = cluster("local-cluster[1,4,1024]", CARD_1, CARD_0)
                .config("spark.executor.resource.gpu.amount", 2)
                .config("spark.task.resource.gpu.amount", 0.5)
                .getOrCreate()) {
            if (spark.version().startsWith("3.")) {
                assertThatThrownBy(() -> fit(spark, 2)).hasMessageContaining("executors of one GPU each");
                assertThat(fit(spark, 1))
                        .containsAnyOf(
                                "address " + CARD_0 + ", 4 cores, opened [0]",
                                "address " + CARD_1 + ", 4 cores, opened [1]");
            } else {
                assertThat(fit(spark, 2))
                        .containsExactlyInAnyOrder(
                                "address " + CARD_0 + ", 2 cores, opened [0, 1]",
                                "address " + CARD_1 + ", 2 cores, opened [0, 1]");
            }
        }
    }
}
