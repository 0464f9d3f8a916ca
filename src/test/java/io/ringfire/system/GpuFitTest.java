package io.ringfire.system;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A fit and then scoring, in one JVM and on one card. */
@Tag("gpu")
class GpuFitTest {
    private static SparkSession spark;

    @BeforeAll
    static void startSpark() {
        spark = Sessions.builder("local[2]").getOrCreate();
    }

    @AfterAll
    static void stopSpark() {
        spark.stop();
    }

    private static NetworkClassificationModel fit(Dataset<Row> rows, String device) {
        return Samples.classifier()
                .setSchedule(Schedule.constant())
                .setMaxIter(1)
                .setPrecision("fp32")
                .setDevice(device)
                .fit(rows);
    }

    private static double[] probabilities(NetworkClassificationModel model, Dataset<Row> rows, String device) {
        return model
                .setDevice(device)
                .setPrecision("fp32")
                .transform(rows)
                .orderBy("id")
                .select("probability")
                .collectAsList()
                .stream()
                .flatMapToDouble(row -> Arrays.stream(row.<Vector>getAs(0).toArray()))
                .toArray();
    }

    @Test
    void aFitAndItsScoresAgreeWithTheCpu(@TempDir Path scratch) throws IOException {
        Dataset<Row> rows = Samples.images(spark, 40);
        NetworkClassificationModel model = fit(rows, "cuda");
        SameMathematics.assertAgree(model, fit(rows, "cpu"), scratch);
        assertAgrees("probabilities", probabilities(model, rows, "cuda"), probabilities(model, rows, "cpu"), 1e-5);
    }

    @Test
    void aFitInTheCardsDefaultPrecisionLearns() {
        Dataset<Row> rows = Samples.images(spark, 120);
        NetworkClassificationModel model =
                Samples.classifier().setMaxIter(4).setDevice("cuda").fit(rows);
        assertThat(model.transform(rows).filter("prediction = label").count())
                .as("the rows of 120 that get their own label")
                .isGreaterThan(110);
    }
}
