package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.cluster.RankHook;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.nn.Block;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.Display;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.NetworkRegressionModel;
import io.ringfire.spark.NetworkRegressor;
import io.ringfire.spark.TrainingException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Figures and files mean what they seem to. */
class HonestResultsTest {
    private static SparkSession spark;

    @TempDir
    Path scratch;

    @BeforeAll
    static void start() {
        spark = Sessions.builder("local[2]").getOrCreate();
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static NetworkRegressor regressor(Block... after) {
        Tensor output = Tensor.input("features").apply("head", Layers.linear(1)).apply("", Layers.sequential(after));
        return new NetworkRegressor()
                .setNetwork(Network.of(output))
                .setOptimizer(Optimizer.adam())
                .setLearningRate(0.1)
                .setBatchSize(16)
                .setMaxIter(10)
                .setDevice("cpu");
    }

    private static Dataset<Row> shares() {
        return Marks.table(spark)
                .selectExpr("array(a) as features", "0.2 + 0.6 * label as label", "b > 105 as held_out");
    }

    private static double least(NetworkRegressor regressor) {
        return regressor
                .fit(shares())
                .transform(shares())
                .selectExpr("min(prediction)")
                .first()
                .getDouble(0);
    }

    @Test
    void aRegressorThatEndsInASigmoidPredictsBelowTheMean() {
        assertThat(least(regressor(Layers.sigmoid()))).isBetween(0.05, 0.25);
        assertThat(least(regressor(Layers.sigmoid()).setLabelScaling("standard")))
                .isGreaterThan(0.49);
    }

    @Test
    void anInfiniteMetricIsReportedAndCheckpointed() throws IOException {
        Dataset<Row> rows = shares().withColumn("label", functions.expr("if(held_out, 1e25, label)"));
        NetworkRegressor regressor = regressor(Layers.flatten())
                .setLoss("huber")
                .setValidationIndicatorCol("held_out")
                .setCheckpointDir(scratch.toString())
                .setRunId("run");
        regressor.setMaxIter(1).fit(rows);
        Log log = Log.fromNow();
        NetworkRegressionModel model = regressor.setMaxIter(2).fit(rows);
        assertThat(log.text()).contains("Resuming after step");
        assertThat(model.history("validation_rmse")).containsOnly(Double.POSITIVE_INFINITY);
        assertThat(Display.report(model).html()).contains("gaps are NaN or infinite");
    }

    /** Makes the heartbeat thread throw. */
    public static final class HeartbeatBreaker implements RankHook {
        @Override
        public void advanced(int attempt, int rank, RankControl.Phase phase, long step) {
            if (step >= 2) {
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().startsWith("ringfire-heart"))
                        .forEach(Thread::interrupt);
            }
        }
    }

    @Test
    void aHeartbeatThreadThatFailsSaysSoAndIsNotTakenForALostExecutor() throws IOException {
        spark.conf().set("spark.ringfire.internal.hook", HeartbeatBreaker.class.getName());
        Log log = Log.fromNow();
        try {
            assertThatThrownBy(() ->
                            regressor(Layers.flatten()).setMaxIter(100_000).fit(shares()))
                    .isInstanceOf(TrainingException.class)
                    .hasMessageContaining("its heartbeat failed");
        } finally {
            spark.conf().unset("spark.ringfire.internal.hook");
        }
        assertThat(log.text()).doesNotContain("Retrying");
    }

    @Test
    void laggingStatisticsDrawAWarningAndCanBeRecomputed() throws IOException {
        Dataset<Row> rows = Marks.table(spark).selectExpr("array(a / 100 + 5) as features", "label");
        NetworkClassifier classifier = Marks.classifier("features")
                .setScaling("none")
                .setMaxIter(2)
                .setLearningRate(0.3)
                .setNetwork(Network.of(Tensor.input("features")
                        .apply("", Layers.sequential(Layers.batchNorm(), Layers.linearToClasses()))));
        ToDoubleFunction<NetworkClassifier> accuracy = each -> each.fit(rows)
                .transform(rows)
                .selectExpr("avg(int(prediction = label))")
                .first()
                .getDouble(0);
        Log log = Log.fromNow();
        assertThat(accuracy.applyAsDouble(classifier)).isEqualTo(0.5);
        assertThat(log.text()).contains("lag behind the weights, since the run has only 16 steps");
        log = Log.fromNow();
        assertThat(accuracy.applyAsDouble(classifier.setRecomputeBatchNorm(true).setNumWorkers(2)))
                .isEqualTo(1);
        assertThat(log.text()).doesNotContain("lag behind");
    }

    @Test
    void afterEarlyStoppingTheReportShowsAndMarksTheKeptEpoch() {
        // The held-out labels are the opposite, so the first epoch is the best.
        Dataset<Row> rows = Marks.table(spark)
                .selectExpr("array(a) as features", "if(b > 105, 1 - label, label) as label", "b > 105 as held_out");
        NetworkClassificationModel model = Marks.classifier("features")
                .setValidationIndicatorCol("held_out")
                .setPatience(2)
                .fit(rows);
        double[] losses = model.history("validation_loss");
        assertThat(losses).hasSize(3);
        String tiles = Display.report(model).html().replaceAll("(?s)<figure.*", "");
        assertThat(tiles)
                .contains("those of epoch 1, the best", ">" + "%.4g".formatted(losses[0]) + "<")
                .doesNotContain(">" + "%.4g".formatted(losses[2]) + "<");
        assertThat(Display.report(model).html()).contains("rf-guide'></i>kept");
    }

    @Test
    @Tag("python")
    void aModelForALayerExportsThatLayer() throws Exception {
        Dataset<Row> rows = Marks.table(spark)
                .selectExpr("array(a, b) as features", "label")
                .limit(8);
        NetworkClassificationModel layer =
                Marks.classifier("features").fit(rows).forLayer("hidden.0", "embedding");
        OnnxRuntime runtime = new OnnxRuntime(scratch);
        double[] inputs = rows.collectAsList().stream()
                .flatMap(row -> row.<Double>getList(0).stream())
                .mapToDouble(value -> value)
                .toArray();
        layer.exportOnnx(runtime.add("layer", Map.of("features", inputs)).toString());
        runtime.run();
        assertThat(runtime.result("layer").get("all").fieldNames()).toIterable().containsExactly("embedding");
        runtime.assertGives(
                "layer",
                "embedding",
                layer.transform(rows).collectAsList().stream()
                        .map(row -> row.<Vector>getAs("embedding").toArray())
                        .toArray(double[][]::new),
                1e-4);
    }
}
