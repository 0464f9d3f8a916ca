package io.ringfire.system;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Schedule;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The Java API, in local mode. */
class EstimatorTest {
    private static final AtomicBoolean READING = new AtomicBoolean();
    private static SparkSession spark;

    @TempDir
    Path scratch;

    @BeforeAll
    static void start() {
        spark = Sessions.builder("local[3]").getOrCreate();
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static double[] probabilities(Dataset<Row> scored) {
        return scored.orderBy("id").select("probability").collectAsList().stream()
                .flatMapToDouble(row -> Arrays.stream(row.<Vector>getAs(0).toArray()))
                .toArray();
    }

    private static Network perceptron() {
        return Network.of(Tensor.input("x")
                .apply("", Layers.sequential(Layers.linear(16), Layers.relu(), Layers.linearToClasses())));
    }

    @Test
    void oneTwoAndThreeWorkersAgree() throws IOException {
        new SameMathematics(spark, "cpu", scratch).assertWorkerCountsAgree(2, 3);
    }

    @Test
    void orderAndPartitioningChangeNoBit() throws IOException {
        new SameMathematics(spark, "cpu", scratch).assertOrderAndPartitioningChangeNoBit(2);
    }

    @Test
    void validationEachEpochMatchesTransformAndOtherColumnsPassThrough() {
        Dataset<Row> rows = Samples.images(spark, 300)
                .withColumn("extra", expr("named_struct('tags', array('a', null), 'on', date'2020-02-29')"));
        NetworkClassificationModel model = Samples.classifier()
                .setMaxIter(4)
                .setNumWorkers(2)
                .setValidationIndicatorCol("held_out")
                .setLabels("red", "green", "blue")
                .fit(rows);
        Dataset<Row> scored = model.setScoringBatchSize(7).transform(rows.where("held_out"));

        assertThat(scored.schema()).isEqualTo(model.transformSchema(rows.schema()));
        assertThat(scored.columns())
                .containsExactly(
                        "id",
                        "image",
                        "label",
                        "held_out",
                        "extra",
                        "prediction",
                        "predictedLabel",
                        "probability",
                        "rawPrediction");
        assertThat(scored.select("id", "extra").collectAsList())
                .isEqualTo(rows.where("held_out").select("id", "extra").collectAsList());
        assertThat(scored.where("predictedLabel != array('red', 'green', 'blue')[cast(prediction as int)]")
                        .count())
                .isZero();
        assertThat(model.history("validation_accuracy")).hasSize(4);
        assertThat(new MulticlassClassificationEvaluator()
                        .setMetricName("accuracy")
                        .evaluate(scored))
                .isEqualTo(model.history("validation_accuracy")[3])
                .isGreaterThan(0.9);
        assertThat(new MulticlassClassificationEvaluator()
                        .setMetricName("logLoss")
                        .evaluate(scored))
                .isCloseTo(model.history("validation_loss")[3], within(1e-5));
        assertThat(model.transform(rows.limit(0)).count()).isZero();
    }

    @Test
    void itTrainsSavesAndLoadsInsideAPipeline() throws IOException {
        Dataset<Row> rows = spark.range(400)
                .selectExpr(
                        "id",
                        "1000 + sin(id) as a",
                        "cos(3 * id) as b",
                        "7 as same",
                        "if(sin(id) > cos(3 * id), 'over', 'under') as kind");
        Pipeline pipeline = new Pipeline().setStages(new PipelineStage[] {
            new VectorAssembler().setInputCols(new String[] {"a", "b", "same"}).setOutputCol("features"),
            new StringIndexer().setInputCol("kind").setOutputCol("label").setStringOrderType("alphabetDesc"),
            new NetworkClassifier()
                    .setNetwork(perceptron())
                    .setLearningRate(0.1)
                    .setOptimizer(Optimizer.sgd().withMomentum(0.8))
                    .setSeed(1L << 40)
                    .setRawPredictionCol("")
        });
        pipeline.write().save(scratch.resolve("pipeline").toString());
        Pipeline loaded = Pipeline.load(scratch.resolve("pipeline").toString());
        assertThat(loaded.getStages()[2].explainParams()).isEqualTo(pipeline.getStages()[2].explainParams());

        PipelineModel model = loaded.fit(rows);
        model.write().save(scratch.resolve("model").toString());
        Dataset<Row> scored =
                PipelineModel.load(scratch.resolve("model").toString()).transform(rows);
        assertThat(scored.columns()).doesNotContain("rawPrediction");
        assertThat(probabilities(scored)).isEqualTo(probabilities(model.transform(rows)));
        assertThat(scored.where("predictedLabel = kind").count()).isGreaterThan(380);
        assertThat(((NetworkClassificationModel) model.stages()[2]).labels()).containsExactly("under", "over");
    }

    @Test
    void severalInputsComeFromTheirOwnColumns() {
        Tensor sum = Tensor.input("left")
                .apply("a", Layers.linear(8))
                .add(
                        "sum",
                        Tensor.input("right").apply("flat", Layers.flatten()).apply("b", Layers.linear(8)));
        Dataset<Row> rows = spark.range(300)
                .selectExpr(
                        "id",
                        "sin(id) as `p.q`",
                        "array(array(cos(2 * id), 1), array(0, id % 2)) as grid",
                        "sin(id) + cos(2 * id) > 0 as label");
        NetworkClassificationModel model = new NetworkClassifier()
                .setNetwork(Network.of(sum.apply("out", Layers.linearToClasses())))
                .setFeaturesCols("p.q", "grid")
                .setLearningRate(0.1)
                .setNumWorkers(2)
                .fit(rows);
        assertThat(model.transform(rows)
                        .where("predictedLabel = cast(label as string)")
                        .count())
                .isGreaterThan(285);
    }

    @Test
    void aCheckpointLoadsAsAModelAndARunIdContinuesItsRun() throws IOException {
        Dataset<Row> rows = Samples.images(spark, 60);
        Supplier<NetworkClassifier> classifier = () -> Samples.classifier()
                .setSchedule(Schedule.constant())
                .setCheckpointDir(scratch.toString())
                .setRunId("run");
        NetworkClassificationModel early = classifier.get().fit(rows);
        NetworkClassificationModel checkpoint = NetworkClassificationModel.load(
                        scratch.resolve("run/step-000000008").toString())
                .setFeaturesCol("image");
        assertThat(probabilities(checkpoint.transform(rows)))
                .isEqualTo(probabilities(early.setDevice("auto").transform(rows)));

        NetworkClassificationModel continued = classifier.get().setMaxIter(3).fit(rows.repartition(4));
        assertThat(continued.history("seconds")).startsWith(early.history("seconds"));
        assertThat(Samples.weights(continued, scratch))
                .isEqualTo(Samples.weights(
                        classifier.get().setMaxIter(3).setRunId("fresh").fit(rows), scratch));

        assertThatThrownBy(() -> classifier.get().setMaxIter(4).fit(rows.limit(59)))
                .hasMessageContaining("a run with other training data;");
        assertThatThrownBy(() -> classifier
                        .get()
                        .setMaxIter(4)
                        .setNetwork(Samples.smooth().freeze("0"))
                        .setBatchSize(9)
                        .fit(rows))
                .hasMessageContaining("the batch size 17 and not 9, another network");
        assertThatThrownBy(() -> classifier.get().setMaxIter(1).fit(rows))
                .hasMessageContaining("beyond the 4 steps of 1 epochs");
    }

    @Test
    void initialWeightsAreWhereTrainingStarts() throws IOException {
        Dataset<Row> rows = Samples.images(spark, 40);
        Samples.classifier()
                .setSeed(9)
                .fit(rows)
                .write()
                .save(scratch.resolve("first").toString());
        NetworkClassifier tuner = Samples.classifier()
                .setNetwork(Samples.smooth().freeze("0"))
                .setInitialWeights(scratch.resolve("first/model.safetensors").toString());
        Weights before = Samples.weights(scratch.resolve("first"));
        Weights after = Samples.weights(tuner.fit(rows), scratch);
        before.tensors()
                .forEach((name, tensor) -> assertThat(tensor.equals(after.get(name)))
                        .as("%s is kept", name)
                        .isEqualTo(name.startsWith("0.")));
    }

    static Stream<Arguments> mistakes() {
        UnaryOperator<Dataset<Row>> asIs = UnaryOperator.identity();
        BiFunction<String, String, UnaryOperator<Dataset<Row>>> spoil = (column, value) ->
                frame -> frame.withColumn(column, expr("if(id = 5013, " + value + ", " + column + ")"));
        return Stream.of(
                Arguments.of(new NetworkClassifier(), asIs, "call setNetwork"),
                Arguments.of(Samples.classifier().setLabelCol("lable"), asIs, "there is no column 'lable'"),
                Arguments.of(
                        Samples.classifier().setFeaturesCol("day"),
                        (UnaryOperator<Dataset<Row>>) rows -> rows.withColumn("day", functions.current_date()),
                        "has the type date"),
                Arguments.of(Samples.classifier().setPredictionCol("id"), asIs, "the column 'id' exists already"),
                Arguments.of(
                        new NetworkClassifier().setNetwork(Samples.smooth()).setFeaturesCol("image"),
                        asIs,
                        "setInputShape"),
                Arguments.of(
                        Samples.classifier().setInputShape(3, 10, 11),
                        asIs,
                        "has 300 values where the shape [3, 10, 11] needs 330"),
                Arguments.of(
                        Samples.classifier().setNetwork(Networks.lenet()), asIs, "layer 'conv2' cannot take [6, 3, 3]"),
                Arguments.of(Samples.classifier().setLabels("a", "b"), asIs, "the label 2 is out of range"),
                Arguments.of(
                        Samples.classifier(), spoil.apply("label", "-1"), "row 13: the label -1 is not a whole number"),
                Arguments.of(
                        Samples.classifier().setIdCol("id"),
                        spoil.apply("label", "0.5"),
                        "the row with id 5013: the label 0.5"),
                Arguments.of(
                        Samples.classifier(), spoil.apply("image", "null"), "row 13: the column 'image' holds a null"),
                Arguments.of(
                        Samples.classifier(),
                        (UnaryOperator<Dataset<Row>>)
                                frame -> frame.where(col("id").lt(0)),
                        "no rows to train on"),
                Arguments.of(
                        Samples.classifier().setNumWorkers(4),
                        asIs,
                        "can have only 3; use fewer workers, or the master local[4]"),
                Arguments.of(
                        Samples.classifier().setCheckpointDir(Build.JAR + "/below"),
                        asIs,
                        "ringfire.jar is a file; choose another folder for checkpoints"),
                Arguments.of(Samples.classifier().setRunId("x"), asIs, "need checkpointDir"),
                Arguments.of(Samples.classifier().setPrecision("bf16"), asIs, "bf16 needs a GPU"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("mistakes")
    void aMistakeIsNamedInOneLine(NetworkClassifier classifier, UnaryOperator<Dataset<Row>> change, String message) {
        assertThatThrownBy(() -> classifier.fit(change.apply(Samples.images(spark, 20))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("\n");
    }

    @Test
    void stagedRowsAreRemovedAfterSuccessAndAfterFailure() {
        SparkSession session = spark.newSession();
        session.conf().set("spark.ringfire.stagingDir", scratch.toString());
        Samples.classifier().fit(Samples.images(session, 20));
        assertThatThrownBy(() -> Samples.classifier().setLabels("a", "b").fit(Samples.images(session, 20)))
                .hasMessageContaining("out of range");
        assertThat(scratch).isEmptyDirectory();

        session.conf().set("spark.ringfire.stagingDir", Build.JAR.toString());
        assertThatThrownBy(() -> Samples.classifier().fit(Samples.images(session, 20)))
                .hasMessageContaining("set spark.ringfire.stagingDir");
        session.conf().set("spark.ringfire.timeuot", "5s");
        assertThatThrownBy(() -> Samples.classifier().fit(Samples.images(session, 20)))
                .hasMessageContaining("spark.ringfire.timeuot is not a setting");
    }

    @Test
    void aFitThatIsCancelledWhileItReadsRowsSaysSoAndFreesItsSlots() throws Exception {
        spark.udf()
                .register(
                        "noted",
                        (UDF1<Long, Long>) id -> {
                            READING.set(true);
                            return id;
                        },
                        DataTypes.LongType);
        Dataset<Row> endless =
                spark.range(1L << 50).selectExpr("array(double(noted(id))) as features", "id % 2 as label");
        CompletableFuture<?> fit = CompletableFuture.runAsync(
                () -> {
                    spark.sparkContext().setJobGroup("endless", "a fit", false);
                    new NetworkClassifier().setNetwork(perceptron()).fit(endless);
                },
                work -> new Thread(work).start());
        Await.until("rows are read", Duration.ofMinutes(1), READING::get);
        spark.sparkContext().cancelJobGroup("endless");
        assertThatThrownBy(fit::join).hasCauseInstanceOf(CancellationException.class);
        assertThat(Samples.classifier()
                        .setNumWorkers(3)
                        .fit(Samples.images(spark, 20))
                        .history("epoch"))
                .hasSize(2);
    }

    @Test
    void scoringANanNamesTheRow() {
        Dataset<Row> rows =
                spark.range(0, 20, 1, 1).selectExpr("id", "array(double(id)) as features", "id % 2 as label");
        NetworkClassificationModel model =
                new NetworkClassifier().setNetwork(perceptron()).setMaxIter(1).fit(rows);
        assertThatThrownBy(() -> model.transform(
                                rows.withColumn("features", expr("if(id = 11, array(double('NaN')), features)")))
                        .collect())
                .hasMessageContaining("row 11 of partition 0: the network's output is NaN");
    }
}
