package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.testing.Agreement;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fits of a network that is cut into stages, on a real ring. */
@Tag("cluster")
class StagedFitTest {
    private static SparkSession spark;

    @TempDir
    Path scratch;

    @BeforeAll
    static void start() {
        spark = Sessions.builder("local[4]").getOrCreate();
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    @Test
    @Tag("long")
    void mobileNetAndTheTwoTowersAgreeWithTheirUncutSelves() throws IOException {
        SameWhenCut same = new SameWhenCut(spark, "cpu", 0.1, scratch);
        Log log = Log.fromNow();
        same.assertMobileNetAgrees();
        assertThat(log.text())
                .contains(
                        "cut into 2 stages, after 'features.4'; with one micro-batch they take turns. A normGroupSize of 8 would make 4,",
                        "as 4 micro-batches of 8 rows")
                .containsPattern("The steps took .* for data, .* computing and .* waiting for the ring");
        same.assertTwoTowersAgree();
    }

    @Test
    void aCheckpointResumesOnOtherStagesAndTheModelIsAnOrdinaryOne() throws IOException {
        Supplier<NetworkClassifier> whole = () -> Samples.classifier()
                .setSchedule(Schedule.constant())
                .setBatchSize(36)
                .setNormGroupSize(6)
                .setValidationIndicatorCol("held_out")
                .setMaxIter(3);
        Supplier<NetworkClassifier> run =
                () -> whole.get().setCheckpointDir(scratch.toString()).setRunId("run");
        Dataset<Row> rows = Samples.images(spark, 80);
        Log log = Log.fromNow();
        run.get().setMaxIter(1).setNumStages(2).setNumWorkers(4).fit(rows);
        run.get().setMaxIter(2).fit(rows);
        run.get()
                .setCutAfter("0.0", "2")
                .write()
                .save(scratch.resolve("estimator").toString());
        NetworkClassificationModel got =
                NetworkClassifier.load(scratch.resolve("estimator").toString()).fit(rows);
        assertThat(log.text()).contains("Resuming after step 2", "Resuming after step 4", "3 stages, after '0.0', '2'");
        NetworkClassificationModel want = whole.get().fit(rows);
        SameMathematics.assertAgree(got, want, scratch);
        Agreement.assertAgrees(
                "validation loss", got.history("validation_loss"), want.history("validation_loss"), 2e-5);
        assertThat(got.transform(rows).select("prediction").collectAsList())
                .isEqualTo(want.transform(rows).select("prediction").collectAsList());
    }

    @Test
    void aNetworkOverTheMemoryCapIsToldToUseTwoStagesAndThenTrains() {
        SparkSession capped = spark.newSession();
        capped.conf().set("spark.ringfire.deviceMemory", "3m");
        NetworkClassifier classifier = Samples.classifier()
                .setNetwork(Networks.mlp(300, 300, 300, 300))
                .setAugmentation(Augmentation.none());
        assertThatThrownBy(() -> classifier.fit(Samples.images(capped, 80)))
                .hasMessageContainingAll(
                        "needs 5 MiB", "spark.ringfire.deviceMemory", "has 3 MiB", "fit on 2 stages", "numStages");
        double[] losses =
                classifier.setNumStages(2).fit(Samples.images(capped, 80)).history("train_loss");
        assertThat(losses[1]).isLessThan(losses[0]);
    }

    @Test
    void cutsThatCannotWorkAreRefusedBeforeAnyWorkerStarts() throws IOException {
        Log log = Log.fromNow();
        Map<String, UnaryOperator<NetworkClassifier>> refusals = Map.of(
                "no layer or block named 'nowhere'", classifier -> classifier.setCutAfter("nowhere"),
                "leaves stage 1 with no layer", classifier -> classifier.setCutAfter("4"),
                "multiple of 2 workers",
                        classifier -> classifier.setNumStages(2).setNumWorkers(3),
                "make 2 stages, but the number of stages is 3",
                        classifier -> classifier.setNumStages(3).setCutAfter("1"),
                "at most 3 stages", classifier -> classifier.setNumStages(4),
                "set normGroupSize to 9",
                        classifier -> classifier.setNumStages(2).setMicroBatches(2));
        refusals.forEach((message, change) -> assertThatThrownBy(
                        () -> change.apply(Samples.classifier()).fit(Samples.images(spark, 20)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message));
        assertThat(log.text()).doesNotContain("Training on");
    }
}
