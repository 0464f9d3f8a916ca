package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Schedule;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.TrainingException;
import io.ringfire.system.Saboteur.Fault;
import io.ringfire.system.Saboteur.Placement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Stalls, wrong bits and dying executors, with three executor JVMs. They share memory unless a test places them apart. */
@Tag("cluster")
@Tag("alone")
class FaultsTest {
    private static final int TIMEOUT_SECONDS = 6;

    private static SparkSession cluster;
    private static Weights undisturbed;

    @TempDir
    Path scratch;

    private SparkSession spark;
    private Log log;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        cluster = Sessions.executors(3)
                .config("spark.hadoop.fs.faulty.impl", FaultyFileSystem.class.getName())
                .getOrCreate();
        undisturbed = Samples.weights(classifier().fit(Samples.images(cluster, 80)), folder);
    }

    @AfterAll
    static void stop() {
        cluster.stop();
    }

    /** A fresh executor is slow at first, which a short timeout would take for a stall. */
    @BeforeEach
    void warmUp() {
        spark = cluster.newSession();
        spark.conf().set("spark.ringfire.launchTimeout", "40s");
        Saboteur.order(spark, Fault.NONE, 0, scratch);
        Saboteur.place(spark, null);
        fit(classifier().setMaxIter(1));
        log = Log.fromNow();
    }

    /** Five steps an epoch, so the fault comes in the third. */
    private static NetworkClassifier classifier() {
        return Samples.classifier().setNumWorkers(3).setMaxIter(6);
    }

    private NetworkClassificationModel fit(NetworkClassifier classifier) {
        return classifier.fit(Samples.images(spark, 80));
    }

    private long struck(int field) throws IOException {
        return Long.parseLong(Files.readString(scratch.resolve("struck")).split(" ", -1)[field]);
    }

    /** The report, which must come within the timeout plus 10 s. */
    private String reportOf(Fault fault, int rank) throws IOException {
        return reportOf(fault, rank, classifier());
    }

    private String reportOf(Fault fault, int rank, NetworkClassifier classifier) throws IOException {
        spark.conf().set("spark.ringfire.maxRetries", 0);
        spark.conf().set("spark.ringfire.timeout", TIMEOUT_SECONDS + "s");
        Saboteur.order(spark, fault, rank, scratch);
        TrainingException failure =
                org.junit.jupiter.api.Assertions.assertThrows(TrainingException.class, () -> fit(classifier));
        long millis = System.currentTimeMillis() - struck(0);
        System.out.println(fault + " was reported after " + millis + " ms: " + failure.getMessage());
        assertThat(millis).isLessThan((TIMEOUT_SECONDS + 10) * 1000);
        assertThat(failure.getMessage())
                .contains("Where each rank stood:", "\n  rank 0 (", "\n  rank 1 (", "\n  rank 2 (");
        return failure.getMessage();
    }

    private static String headline(String report) {
        return report.lines().findFirst().orElseThrow();
    }

    @Test
    void anExecutorKilledInMidStepChangesNoBit() throws IOException {
        Saboteur.order(spark, Fault.KILL, 1, scratch);
        NetworkClassificationModel model = fit(classifier().setCheckpointDir(scratch.toString()));
        assertThat(Samples.weights(model, scratch)).isEqualTo(undisturbed);
        assertThat(model.history("epoch")).containsExactly(1, 2, 3, 4, 5, 6);
        assertThat(log.text())
                .containsPattern("Retrying from the last checkpoint, since rank 1 .*pid " + struck(1))
                .containsPattern("Resuming after step (5|10)\\b")
                .contains("Gradients are summed in shared memory");
        assertThat(Path.of("/dev/shm").toFile().list()).noneMatch(name -> name.startsWith("ringfire"));
    }

    @ParameterizedTest
    @Tag("long")
    @CsvSource({"KILL,1", "KILL,2", "FREEZE,2", "CUT,0"})
    void overTwoLevelsAFaultIsRetriedAndChangesNoBit(Fault fault, int rank) throws IOException {
        Saboteur.place(spark, Placement.TWO_LEVELS);
        Weights want = Samples.weights(fit(classifier()), scratch);
        spark.conf().set("spark.ringfire.timeout", TIMEOUT_SECONDS + "s");
        Saboteur.order(spark, fault, rank, scratch);
        assertThat(Samples.weights(fit(classifier().setCheckpointDir(scratch.toString())), scratch))
                .isEqualTo(want);
        assertThat(log.text())
                .contains("in shared memory on each of 2 hosts")
                .containsPattern(
                        "Retrying from the last checkpoint, since (nothing gets through the link from )?rank " + rank);
    }

    @ParameterizedTest
    @Tag("long")
    @CsvSource(
            delimiter = '|',
            value = {
                "STICK|2|rank 2 \\([^)]*\\) has made no progress",
                "STICK|1|rank 1 \\([^)]*\\) has made no progress",
                "EXTRA|2|The one out of step is rank 2 ",
                "FLIP|0|The link from rank 0 to rank 1 damaged"
            })
    void overTwoLevelsTheRightRankIsBlamed(Fault fault, int rank, String blame) throws IOException {
        Saboteur.place(spark, Placement.TWO_LEVELS);
        assertThat(headline(reportOf(fault, rank))).containsPattern(blame);
    }

    @Test
    void aRankThatGivesUpOnTheDriverIsRetriedAndChangesNoBit() throws IOException {
        spark.conf().set("spark.ringfire.timeout", TIMEOUT_SECONDS + "s");
        Saboteur.order(spark, Fault.UNANSWERED, 1, scratch);
        assertThat(Samples.weights(fit(classifier().setCheckpointDir(scratch.toString())), scratch))
                .isEqualTo(undisturbed);
        assertThat(log.text())
                .containsPattern("Retrying from the last checkpoint, since rank 1 .* lost its link to the driver");
    }

    @Test
    @Tag("long")
    void aRunWithLowRankGradientsLosesAWorkerAndNoBit() throws IOException {
        Supplier<NetworkClassifier> compressing = () -> classifier().setCompression("low-rank:1");
        Weights want = Samples.weights(fit(compressing.get()), scratch);
        Saboteur.order(spark, Fault.KILL, 1, scratch);
        assertThat(Samples.weights(fit(compressing.get().setCheckpointDir(scratch.toString())), scratch))
                .isEqualTo(want)
                .isNotEqualTo(undisturbed);
        assertThat(log.text()).contains("Resuming after step");
    }

    @Test
    @Tag("long")
    void anExecutorKilledInMidCheckpointChangesNoBit() throws IOException {
        Files.createFile(scratch.resolve("kill"));
        Saboteur.order(spark, Fault.SLOW, 2, scratch);
        assertThat(Samples.weights(
                        fit(classifier().setCheckpointDir("faulty:" + scratch).setRunId("run")), scratch))
                .isEqualTo(undisturbed);
        assertThat(log.text()).contains("Retrying from the last checkpoint, since rank 0 ", "Resuming after step");
        assertThat(scratch.resolve("run").toFile().list())
                .contains("run.json", "step-000000030")
                .hasSize(4);
    }

    @Test
    @Tag("long")
    void aLoneWorkerWithoutCheckpointsStartsAgain() throws IOException {
        Weights want = Samples.weights(fit(classifier().setNumWorkers(1)), scratch);
        Saboteur.order(spark, Fault.KILL, 0, scratch);
        assertThat(Samples.weights(fit(classifier().setNumWorkers(1)), scratch)).isEqualTo(want);
        assertThat(log.text()).contains("Retrying from the start");
    }

    @Test
    @Tag("long")
    void aRunResumedOnAnotherWorkerCountAgrees() throws IOException {
        Supplier<NetworkClassifier> constant = () ->
                classifier().setSchedule(Schedule.constant()).setBatchSize(29).setMaxIter(2);
        fit(constant.get().setMaxIter(1).setCheckpointDir(scratch.toString()).setRunId("run"));
        NetworkClassificationModel resumed = fit(constant.get()
                .setNumWorkers(2)
                .setCheckpointDir(scratch.toString())
                .setRunId("run"));
        assertThat(log.text()).contains("Resuming after step 3");
        SameMathematics.assertAgree(resumed, fit(constant.get()), scratch);
    }

    @ParameterizedTest
    @Tag("long")
    @EnumSource(names = {"FREEZE", "CUT"})
    void aFrozenRankOrACutLinkIsRetriedAndChangesNoBit(Fault fault) throws IOException {
        Saboteur.place(spark, fault == Fault.CUT ? Placement.APART : Placement.ONE_HOST);
        spark.conf().set("spark.ringfire.timeout", TIMEOUT_SECONDS + "s");
        Saboteur.order(spark, fault, 1, scratch);
        assertThat(Samples.weights(fit(classifier().setCheckpointDir(scratch.toString())), scratch))
                .isEqualTo(undisturbed);
        assertThat(log.text()).containsPattern("Retrying from the last checkpoint, since .*rank 1 ");
    }

    @Test
    void aFrozenRankIsBlamed() throws IOException {
        try {
            assertThat(headline(reportOf(Fault.FREEZE, 1)))
                    .containsPattern("rank 1 \\(host .*pid " + struck(1) + ", CPU\\) has sent no heartbeat");
        } finally {
            Saboteur.signal("CONT", struck(1));
        }
    }

    private static NetworkClassifier staged() {
        return classifier().setNumStages(3).setNormGroupSize(6);
    }

    @Test
    @Tag("long")
    void aKilledStageChangesNoBit() throws IOException {
        Weights want = Samples.weights(fit(staged()), scratch);
        Saboteur.order(spark, Fault.KILL, 1, scratch);
        assertThat(Samples.weights(fit(staged().setCheckpointDir(scratch.toString())), scratch))
                .isEqualTo(want);
        assertThat(log.text())
                .contains("Retrying from the last checkpoint, since rank 1 (stage 1, ", "Resuming after step");
    }

    @Test
    @Tag("long")
    void aFrozenStageIsBlamedByName() throws IOException {
        try {
            String report = reportOf(Fault.FREEZE, 2, staged());
            assertThat(headline(report))
                    .containsPattern("rank 2 \\(stage 2, .*pid " + struck(1) + ", CPU\\) has sent no heartbeat");
            assertThat(report)
                    .containsPattern("rank 1 \\(stage 1, .* for rank 2 in PIPELINE_EVEN .* of micro-batch \\d");
        } finally {
            Saboteur.signal("CONT", struck(1));
        }
    }

    @Test
    void aStuckRankIsBlamedWithItsStack() throws IOException {
        String report = reportOf(Fault.STICK, 2);
        assertThat(headline(report)).containsPattern("rank 2 .* has made no progress");
        assertThat(report)
                .contains("The stack of rank 2:", "Saboteur.advanced")
                .containsPattern("rank 0 .*training, after step \\d+.*waiting \\d+ s for rank 2 in STATISTICS");
    }

    @Test
    @Tag("long")
    void aCutLinkIsBlamed() throws IOException {
        Saboteur.place(spark, Placement.APART);
        assertThat(headline(reportOf(Fault.CUT, 1)))
                .containsPattern("nothing gets through the link from rank 1 \\([^)]*\\) to rank 2 \\([^)]*\\)\\. ");
    }

    @Test
    void anExtraCollectiveNamesBothOperationsAndItsRank() throws IOException {
        assertThat(headline(reportOf(Fault.EXTRA, 1)))
                .contains("'one too many'", "'0.1'", "The one out of step is rank 1 ");
    }

    @Test
    @Tag("long")
    void anExtraCollectiveOnAnotherChannelIsBlamedToo() throws IOException {
        String report = reportOf(Fault.EXTRA_ELSEWHERE, 0);
        assertThat(headline(report)).containsPattern("rank 0 .* is in a collective that the other ranks are not in");
        assertThat(report).contains("'one too many'");
    }

    @Test
    void aFlippedBitNamesItsLink() throws IOException {
        Saboteur.place(spark, Placement.APART);
        assertThat(headline(reportOf(Fault.FLIP, 0))).contains("The link from rank 0 to rank 1 damaged", "checksum");
    }

    @Test
    @Tag("long")
    void aRankThatIsSlowButAdvancingIsNotKilled() throws IOException {
        spark.conf().set("spark.ringfire.timeout", TIMEOUT_SECONDS + "s");
        Saboteur.order(spark, Fault.SLOW_START, 1, scratch);
        assertThat(Samples.weights(fit(classifier()), scratch)).isEqualTo(undisturbed);
    }

    @Test
    @Tag("long")
    void aSteadyStragglerIsNamed() throws IOException {
        Saboteur.order(spark, Fault.SLOW, 2, scratch);
        fit(classifier().setMaxIter(30));
        assertThat(log.text())
                .containsPattern("rank 2 .* is a straggler")
                .containsPattern("A step takes .* ms computing and .* ms waiting for the ring");
    }

    @Test
    void aNanInARowAndAHugeRateAreEachNamedAndNothingIsSaved() {
        Dataset<Row> rows = spark.range(90)
                .selectExpr(
                        "id + 700 as key",
                        "array(sin(id), if(id = 41, double('NaN'), cos(id))) as features",
                        "id % 3 as label");
        Network network = Network.of(Tensor.input("x")
                .apply(
                        "",
                        Layers.sequential(
                                Layers.linear(8),
                                Layers.gelu(),
                                Layers.linear(8),
                                Layers.gelu(),
                                Layers.linearToClasses())));
        NetworkClassifier classifier = new NetworkClassifier()
                .setNetwork(network)
                .setIdCol("key")
                .setBatchSize(9)
                .setNumWorkers(3)
                .setCheckpointDir(scratch.toString());

        assertThatThrownBy(() -> classifier.setRunId("nan").fit(rows))
                .isInstanceOf(TrainingException.class)
                .hasMessageFindingMatch(
                        "step \\d+ .* the input 'x' of the row with id 741, on rank (\\d)\\. This is bad data.* rank \\1 \\(host");
        assertThatThrownBy(
                        () -> classifier.setRunId("rate").setLearningRate(1e6).fit(rows.where("key != 741")))
                .isInstanceOf(TrainingException.class)
                .hasMessageFindingMatch(
                        "step \\d+ .*(forward|backward) pass.* has diverged: lower the learning rate \\(1.00e\\+06");
        assertThat(scratch.resolve("nan").toFile().list()).containsExactly("run.json");
        assertThat(scratch.resolve("rate").toFile().list()).containsExactly("run.json");
    }

    @Test
    void aFullDiskIsPrunedAndADamagedCheckpointGivesWayToTheOneBefore() throws IOException {
        Supplier<NetworkClassifier> run =
                () -> classifier().setCheckpointDir("faulty:" + scratch).setRunId("run");
        Files.createFile(scratch.resolve("full"));
        assertThat(Samples.weights(fit(run.get()), scratch)).isEqualTo(undisturbed);
        assertThat(log.text())
                .contains("is full, so only the newest checkpoint is kept")
                .doesNotContain("A checkpoint could not be written");
        List<String> kept =
                Stream.of(scratch.resolve("run").toFile().list()).sorted().toList();
        assertThat(kept).hasSize(3).startsWith("run.json").endsWith("step-000000030");

        Path newest = scratch.resolve("run").resolve(kept.get(2)).resolve("model.safetensors");
        byte[] bytes = Files.readAllBytes(newest);
        bytes[bytes.length - 3] ^= 1;
        Files.write(newest, bytes);
        Files.delete(scratch.resolve("full"));
        assertThat(Samples.weights(fit(run.get()), scratch)).isEqualTo(undisturbed);
        assertThat(log.text())
                .contains(
                        kept.get(2) + " is damaged",
                        "Resuming after step " + Integer.parseInt(kept.get(1).substring(5)));
    }

    @Test
    void slotsThatStayBusyEndInAMessage() throws Exception {
        String marker = scratch.resolve("busy").toString();
        Future<?> other = JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(List.of(1), 1)
                .foreachAsync(unused -> {
                    Files.createFile(Path.of(marker));
                    while (Files.exists(Path.of(marker))) {
                        java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
                    }
                });
        Await.until("the other job runs", Duration.ofMinutes(1), () -> Files.exists(Path.of(marker)));
        spark.conf().set("spark.ringfire.launchTimeout", "3s");
        try {
            assertThatThrownBy(() -> fit(classifier()))
                    .isInstanceOf(TrainingException.class)
                    .hasMessageContainingAll("no 3 free slots", "spark.ringfire.launchTimeout");
        } finally {
            Files.delete(Path.of(marker));
            other.get();
        }
    }
}
