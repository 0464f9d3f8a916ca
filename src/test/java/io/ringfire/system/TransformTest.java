package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.compat.Catalyst;
import io.ringfire.spark.NetworkClassificationModel;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** transform is an ordinary Spark transform, and still scores in batches. */
class TransformTest {
    private static SparkSession spark;
    private static NetworkClassificationModel model;
    private static Dataset<Row> days;

    @TempDir
    static Path scratch;

    @BeforeAll
    static void start() {
        spark = Sessions.builder("local[2]").getOrCreate();
        spark.range(60)
                .selectExpr(
                        "id",
                        "int(id % 3) as day",
                        "array(4d * (id % 2) - 2, 0d) as features",
                        "int(id % 2) as label",
                        "'x' as unused")
                .write()
                .partitionBy("day")
                .parquet(scratch + "/days");
        days = spark.read().parquet(scratch + "/days");
        model = Marks.classifier("features").fit(days).setDevice("cpu");
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static NetworkClassificationModel copy() {
        return model.copy(ParamMap.empty());
    }

    /** Its plan has that many batched stages, and no call for single rows. */
    private static Dataset<Row> batched(int stages, Dataset<Row> query) {
        String plan = query.queryExecution().sparkPlan().toString();
        assertThat(plan).doesNotContain("ringfire_score(");
        assertThat(plan.lines().filter(line -> line.contains("- MapPartitions")))
                .as(plan)
                .hasSize(stages);
        return query;
    }

    private static void assertRight(int rows, Dataset<Row> idsAndPredictions) {
        assertThat(idsAndPredictions.collectAsList())
                .hasSize(rows)
                .allMatch(row -> row.getLong(0) % 2 == row.getDouble(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"error", "skip", "keep"})
    void aFilterAndASelectPrunePartitionsAndColumns(String onInvalid) {
        Dataset<Row> query = batched(
                1,
                copy().setHandleInvalid(onInvalid)
                        .transform(days)
                        .filter("day = 1")
                        .select("id", "prediction"));
        FileSourceScanExec scan =
                (FileSourceScanExec) Catalyst.list(query.queryExecution().sparkPlan(), "collectLeaves", Object.class)
                        .get(0);
        assertThat(scan.requiredSchema().fieldNames()).containsExactly("id", "features");
        assertThat(scan.metadata().apply("PartitionFilters")).containsPattern("day#\\d+ = 1");
        assertRight(20, query);
    }

    @Test
    void columnsAndAliasesOfTheInputStillResolve() {
        assertRight(60, model.transform(days).select(days.col("id"), functions.col("prediction")));
        assertRight(60, model.transform(days.as("d")).selectExpr("d.id", "prediction"));
        assertThat(model.transform(days).schema()).isEqualTo(model.transformSchema(days.schema()));
        assertThat(batched(0, model.transform(days).select("id")).count()).isEqualTo(60);
    }

    @Test
    void everyUsualQueryScoresEachRowOnceAndInBatches() {
        Dataset<Row> scored = model.transform(days);
        assertRight(
                10, batched(1, scored.where("day = 1 and prediction = 1").select("id", "prediction", "probability")));
        assertRight(5, batched(1, scored.orderBy("id").limit(5).select("id", "prediction")));
        assertThat(batched(1, scored.groupBy("predictedLabel").count()).collectAsList())
                .hasSize(2);

        Dataset<Row> grouped = days.groupBy("id").agg(functions.expr("array(max(features[0]), 0d) as features"));
        assertRight(60, batched(1, model.transform(grouped).select("id", "prediction")));
        Dataset<Row> joined = days.selectExpr("id", "features[0] as a")
                .join(spark.range(60).selectExpr("id", "0d * id as b"), "id")
                .selectExpr("id", "array(a, b) as features");
        assertRight(
                60, batched(1, copy().setHandleInvalid("skip").transform(joined).select("id", "prediction")));

        Dataset<Row> twice = copy().setFeaturesCol("second")
                .transform(
                        model.forLayer("head", "logits").transform(days).withColumn("second", functions.col("logits")));
        assertThat(batched(2, twice.select("prediction")).collectAsList()).hasSize(60);
    }

    @Test
    void localRowsAreScoredInTasksOrElseOnTheDriver() {
        Dataset<Row> local = spark.createDataFrame(days.collectAsList(), days.schema());
        assertRight(
                30, batched(1, model.transform(local).where("prediction = 1").select("id", "prediction")));
        // Spark evaluates this filter on the driver, row by row.
        Dataset<Row> mixed = local.join(spark.range(60), "id");
        assertRight(30, model.transform(mixed).where("prediction = 1").select("id", "prediction"));
    }

    @Test
    void aStreamIsScored() throws Exception {
        StreamingQuery query = model.transform(
                        spark.readStream().schema(days.schema()).parquet(scratch + "/days"))
                .select("id", "prediction")
                .writeStream()
                .format("memory")
                .queryName("scored")
                .trigger(Trigger.AvailableNow())
                .start();
        query.awaitTermination();
        assertRight(60, spark.table("scored"));
    }

    @Test
    void thresholdsChooseThePredictionAndSurviveSaving() throws IOException {
        copy().setThresholds(1, 1e-12).save(scratch + "/eager");
        assertThat(NetworkClassificationModel.load(scratch + "/eager")
                        .transform(days)
                        .select("prediction", "predictedLabel")
                        .distinct()
                        .collectAsList())
                .hasToString("[[1.0,1]]");
        assertThatThrownBy(() -> copy().setThresholds(1, 1, 1).transform(days))
                .hasMessageContaining("3 thresholds for 2 classes");
        assertThatThrownBy(() -> copy().setThresholds(0, 0).transform(days)).hasMessageContaining("one may be 0");
    }

    @Test
    void aVectorAssembledInAnotherOrderIsRefused() {
        VectorAssembler assembler =
                new VectorAssembler().setInputCols(new String[] {"a", "b"}).setOutputCol("features");
        NetworkClassificationModel trained =
                Marks.classifier("features").setMaxIter(1).fit(assembler.transform(Marks.table(spark)));
        assertThatThrownBy(() -> trained.transform(
                        assembler.setInputCols(new String[] {"b", "a"}).transform(Marks.table(spark))))
                .hasMessageContaining("trained on [a, b]");
    }
}
