package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.spark.Display;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.Ringfire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.tuning.TrainValidationSplit;
import org.apache.spark.ml.tuning.TrainValidationSplitModel;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A class is its name, in the API and under Spark's evaluators. */
class ClassNamesTest {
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

    private static Dataset<Row> load(Path folder) {
        return spark.read().format("ringfire").load(folder.toString());
    }

    private static double accuracy(Dataset<Row> scored, String label) {
        return new MulticlassClassificationEvaluator()
                .setMetricName("accuracy")
                .setLabelCol(label)
                .evaluate(scored);
    }

    private static Dataset<Row> table(String label) {
        return Marks.table(spark).selectExpr("array(a, b) as features", label + " as label");
    }

    @Test
    void aTestFolderThatLacksClassesIsRenumberedAlsoByALoadedModel() throws IOException {
        Marks.classifier("image")
                .fit(load(Marks.tree(scratch.resolve("train"), "ant", "bee", "cat", "dog")))
                .save(scratch + "/model");
        NetworkClassificationModel model = NetworkClassificationModel.load(scratch + "/model");
        Dataset<Row> test = load(Marks.tree(scratch.resolve("test"), null, "bee", null, "dog", "cow"));
        Dataset<Row> scored = model.transform(test);
        assertThat(accuracy(scored, "label")).isCloseTo(2 / 3.0, within(1e-9));
        assertThat(scored.schema()).isEqualTo(model.transformSchema(test.schema()));
        assertThat(scored.schema().apply("label").metadata().json())
                .contains("\"ant\",\"bee\",\"cat\",\"dog\",\"cow\"");
    }

    @Test
    void numberedFoldersMeetIntegerLabels() throws IOException {
        Dataset<Row> folders = load(Marks.tree(
                scratch, IntStream.range(0, 12).mapToObj(String::valueOf).toArray(String[]::new)));
        assertThat(accuracy(Marks.classifier("image").fit(folders).transform(Marks.pictures(spark, 12)), "label"))
                .isEqualTo(1);
    }

    @Test
    void stringLabelsWorkWithEvaluatorsAndTuning() {
        NetworkClassifier classifier = Marks.classifier("features").setLabelIndexCol("index");
        TrainValidationSplitModel tuned = new TrainValidationSplit()
                .setEstimator(classifier)
                .setEstimatorParamMaps(new ParamMap[] {ParamMap.empty()})
                .setEvaluator(new MulticlassClassificationEvaluator().setLabelCol("index"))
                .fit(table("if(label = 0, 'zebra', 'ant')"));
        assertThat(tuned.validationMetrics()).containsExactly(1.0);
        assertThat(tuned.transform(table("0").drop("label")).columns()).doesNotContain("index");
    }

    @ParameterizedTest(name = "{1} for {0}")
    @CsvSource(delimiter = '|', textBlock = """
            200 + 204 * label | 404,200 | 200
            label + 1         | 2,1,0   | 1
            label             | 1,2     | 1
            label             | no,yes  | no
            label = 1         | true,false | false
            """)
    void numbersAreNamesWhereTheyAreNamedAndElsePositions(String label, String classes, String first) {
        NetworkClassificationModel model =
                Marks.classifier("features").setLabels(classes.split(",")).fit(table(label));
        assertThat(model.transform(table(label)).first().<String>getAs("predictedLabel"))
                .isEqualTo(first);
        assertThat(Display.confusion(model, table(label)).html()).contains("100.0% of 64");
    }

    @Test
    void aFlagThatIsNotDeterministicPutsEachRowInOneSplit() {
        Column drawn = functions
                .udf((UDF0<Boolean>) () -> Math.random() < 0.3, DataTypes.BooleanType)
                .asNondeterministic()
                .apply();
        Ringfire.prepare(
                spark.range(1000)
                        .selectExpr("id", "array(sin(id)) as features", "id % 2 as label")
                        .withColumn("v", drawn),
                scratch.toString(),
                new NetworkClassifier().setIdCol("id").setValidationIndicatorCol("v"));
        Dataset<Row> both = spark.read()
                .format("ringfire")
                .option("split", "train,validation")
                .load(scratch.toString());
        assertThat(both.selectExpr("count(*)", "count(distinct id)").first().mkString(" "))
                .isEqualTo("1000 1000");
        assertThat(spark.sparkContext().getPersistentRDDs().size()).isZero();
    }

    @Test
    void aDataFrameIsWrittenAsAFolder() throws IOException {
        String path = scratch + "/folder";
        table("label").write().format("ringfire").option("labels", "no,yes").save(path);
        assertThatThrownBy(() -> table("label").write().format("ringfire").save(path))
                .hasMessageContaining("is not empty");
        assertThatThrownBy(() ->
                        table("label").write().format("ringfire").mode("append").save(path))
                .hasMessageContaining("nothing can be appended");
        assertThatThrownBy(() -> table("label")
                        .write()
                        .format("ringfire")
                        .option("shape", "2")
                        .save(path))
                .hasMessageContaining("[shape] are not options");
        load(Path.of(path))
                .where("id < 10")
                .write()
                .format("ringfire")
                .mode("overwrite")
                .save(path);
        assertThat(load(Path.of(path)).count()).isEqualTo(10);
        assertThat(Marks.classifier("features")
                        .setMaxIter(1)
                        .fit(load(Path.of(path)))
                        .labels())
                .containsExactly("no", "yes");

        Files.writeString(Path.of(path, "notes.txt"), "mine");
        assertThatThrownBy(() -> table("label")
                        .write()
                        .format("ringfire")
                        .mode("overwrite")
                        .save(path))
                .hasMessageContaining("holds more than a Ringfire folder");
    }
}
