package io.ringfire.system;

import static io.ringfire.nn.Layers.batchNorm;
import static io.ringfire.nn.Layers.linear;
import static io.ringfire.nn.Layers.linearToClasses;
import static io.ringfire.nn.Layers.sequential;
import static io.ringfire.nn.Layers.tanh;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.testing.Agreement;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Recipe;
import io.ringfire.nn.Schedule;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.NetworkModel;
import io.ringfire.spark.NetworkRegressionModel;
import io.ringfire.spark.NetworkRegressor;
import io.ringfire.spark.Ringfire;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.evaluation.RegressionEvaluator;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Beyond classifying images: regression, rows' weights, early stopping, warm starts and embeddings. */
class NetworksTest {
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

    /** The features a and b are far from standard, and so is the price, which is linear in them. */
    private static Dataset<Row> table() {
        return spark.range(0, 200, 1, 2)
                .selectExpr("id", "sin(id) as a", "cos(3 * id) as b", "id % 4 = 0 as held_out")
                .selectExpr(
                        "*", "array(500 + 100 * a, b / 1000) as features", "250000 + 40000 * a - 20000 * b as price");
    }

    private static NetworkRegressor regressor() {
        return new NetworkRegressor()
                .setNetwork(Networks.mlp())
                .setLabelCol("price")
                .setLearningRate(0.1)
                .setBatchSize(20)
                .setMaxIter(12)
                .setSchedule(Schedule.linearDecay())
                .setDevice("cpu");
    }

    private static double[] column(Dataset<Row> scored, String name) {
        return scored.select(name).collectAsList().stream()
                .flatMapToDouble(row -> row.get(0) instanceof Vector vector
                        ? Arrays.stream(vector.toArray())
                        : DoubleStream.of(row.getDouble(0)))
                .toArray();
    }

    private String saved(NetworkModel<?> model) throws IOException {
        String folder = scratch.resolve(UUID.randomUUID().toString()).toString();
        model.write().save(folder);
        return folder;
    }

    private Weights weights(NetworkModel<?> model) throws IOException {
        return Samples.weights(Path.of(saved(model)));
    }

    @Test
    void aRegressorIsTunedInAPipelineAndPredictsInTheLabelsUnits() throws IOException {
        NetworkRegressor regressor =
                regressor().setValidationIndicatorCol("held_out").setMaxIter(30);
        RegressionEvaluator evaluator = new RegressionEvaluator().setLabelCol("price");
        new CrossValidator()
                .setEstimator(new Pipeline().setStages(new PipelineStage[] {regressor}))
                .setEvaluator(evaluator)
                .setNumFolds(2)
                .setEstimatorParamMaps(new ParamGridBuilder()
                        .addGrid(regressor.learningRate(), new double[] {1e-6, 0.1})
                        .build())
                .write()
                .save(scratch + "/tuner");
        CrossValidatorModel tuned = CrossValidator.load(scratch + "/tuner").fit(table());
        assertThat(tuned.avgMetrics()[0]).isGreaterThan(10_000);
        assertThat(tuned.avgMetrics()[1]).isLessThan(1_000);

        NetworkRegressionModel model = (NetworkRegressionModel) ((PipelineModel) tuned.bestModel()).stages()[0];
        String folder = saved(model);
        Dataset<Row> scored = NetworkRegressionModel.load(folder).transform(table());
        assertThat(column(scored, "prediction")).isEqualTo(column(model.transform(table()), "prediction"));
        assertThat(scored.schema()).isEqualTo(regressor.transformSchema(table().schema()));
        org.apache.commons.io.FileUtils.deleteDirectory(new File(folder, "metadata"));
        assertThatThrownBy(() -> NetworkClassificationModel.load(folder))
                .hasMessageContaining("holds a NetworkRegressionModel, not a NetworkClassificationModel");
    }

    @Test
    void vectorLabelsAreStandardisedOneByOneAndReadInPlaceWithTheirWeights() throws IOException {
        Dataset<Row> rows =
                table().selectExpr("features", "held_out", "array(price, a / 100, 7) as label", "1 + id % 3 as w");
        NetworkRegressor regressor = regressor()
                .setLabelCol("label")
                .setLearningRate(0.02)
                .setWeightCol("w")
                .setValidationIndicatorCol("held_out")
                .setNumWorkers(2);
        NetworkRegressionModel model = regressor.fit(rows);
        Dataset<Row> scored = model.transform(rows.where("held_out"));
        assertThat(scored.schema()).isEqualTo(model.transformSchema(rows.schema()));

        double[] sums = new double[3];
        for (Row row : scored.select("prediction", "label", "w").collectAsList()) {
            for (int i = 0; i < 3; i++) {
                double error = Math.abs(
                        row.<Vector>getAs(0).apply(i) - row.<Double>getList(1).get(i));
                assertThat(error).isLessThan(new double[] {10_000, 0.003, 0.3}[i]);
                sums[0] += row.getLong(2);
                sums[1] += row.getLong(2) * error;
                sums[2] += row.getLong(2) * error * error;
            }
        }
        Agreement.assertAgrees(
                "mae and rmse",
                new double[] {model.history("validation_mae")[11], model.history("validation_rmse")[11]},
                new double[] {sums[1] / sums[0], Math.sqrt(sums[2] / sums[0])},
                1e-4);

        Ringfire.prepare(rows, scratch + "/rows", regressor);
        SparkSession cannotStage = spark.newSession();
        cannotStage
                .conf()
                .set(
                        "spark.ringfire.stagingDir",
                        Build.resource("log4j2-test.properties").toString());
        assertThat(weights(regressor
                        .setValidationIndicatorCol("validation")
                        .fit(cannotStage
                                .read()
                                .format("ringfire")
                                .option("split", "train,validation")
                                .load(scratch + "/rows"))))
                .isEqualTo(weights(model));
    }

    @Test
    void outliersSwayNeitherTheHuberLossNorAFitThatGivesThemNoWeight() {
        Dataset<Row> spoilt = table().withColumn("price", expr("if(id % 10 = 3, price + 200000, price)"))
                .withColumn("trust", expr("int(id % 10 != 3)"));
        ToDoubleFunction<NetworkRegressor> error = regressor -> new RegressionEvaluator()
                .setLabelCol("price")
                .evaluate(regressor.fit(spoilt).transform(table()));
        assertThat(error.applyAsDouble(regressor())).isGreaterThan(15_000);
        assertThat(error.applyAsDouble(regressor().setLoss("huber").setHuberDelta(0.1)))
                .isLessThan(3_000);
        assertThat(error.applyAsDouble(regressor().setWeightCol("trust"))).isLessThan(300);
    }

    @Test
    void aClippedStepHasThatLengthInMicroBatchesToo() throws IOException {
        NetworkRegressor regressor = regressor()
                .setOptimizer(Optimizer.sgd())
                .setSchedule(Schedule.constant())
                .setBatchSize(200)
                .setMaxIter(1)
                .setMicroBatches(3)
                .setMaxGradientNorm(0.25);
        NetworkRegressionModel model = regressor.fit(table());
        Weights after = weights(model);
        double squares = Weights.fresh(Internals.graph(model.network()), 0).tensors().entrySet().stream()
                .flatMapToDouble(before -> IntStream.range(
                                0, before.getValue().shape().elements())
                        .mapToDouble(i -> before.getValue().values()[i]
                                - after.get(before.getKey()).values()[i]))
                .map(change -> change * change)
                .sum();
        assertThat(Math.sqrt(squares)).isCloseTo(0.1 * 0.25, within(1e-6));
    }

    @Test
    void theBestEpochIsKeptAndSurvivesACheckpoint() throws IOException {
        // The validation rows want a shallower slope, which training passes on its way.
        Dataset<Row> rows = table().withColumn("price", expr("250000 + (price - 250000) * if(held_out, 0.5, 1)"));
        Supplier<NetworkRegressor> regressor = () -> regressor()
                .setOptimizer(Optimizer.adam())
                .setLearningRate(0.02)
                .setSchedule(Schedule.constant())
                .setValidationIndicatorCol("held_out")
                .setBestMetric("mae")
                .setMaxIter(40);
        NetworkRegressionModel stopped = regressor.get().setPatience(3).fit(rows);
        int best = stopped.bestEpoch();
        double[] errors = stopped.history("validation_mae");
        assertThat(best).isGreaterThan(1);
        assertThat(errors).hasSize(best + 3);
        assertThat(errors[best - 1]).isEqualTo(Arrays.stream(errors).min().orElseThrow());
        assertThat(weights(stopped))
                .isEqualTo(weights(regressor.get().setMaxIter(best).fit(rows)));

        NetworkRegressor resumed = regressor
                .get()
                .setPatience(3)
                .setCheckpointDir(scratch.toString())
                .setRunId("run");
        resumed.setMaxIter(best + 1).fit(rows);
        Log log = Log.fromNow();
        assertThat(weights(resumed.setMaxIter(40).fit(rows))).isEqualTo(weights(stopped));
        assertThat(log.text())
                .contains("Resuming after", "Stopped early after epoch " + (best + 3), "weights of epoch " + best);
        assertThatThrownBy(() -> resumed.fit(rows.where("id != 4")))
                .hasMessageContaining("a run with other validation data;");
    }

    @Test
    void aWarmStartKeepsTheScalingAndEachKnownClassAndTopKIsReported() throws IOException {
        Dataset<Row> rows = table().withColumn("label", expr("if(a > 0.3, 'high', if(b > 0, 'left', 'right'))"));
        NetworkClassificationModel first = new NetworkClassifier()
                .setNetwork(Networks.mlp(8))
                .setTopK(2)
                .setValidationIndicatorCol("held_out")
                .setMaxIter(1)
                .setLearningRate(0.05)
                .fit(rows);
        double[] logits = column(first.transform(rows), "rawPrediction");
        List<Row> validated = first.transform(rows.where("held_out"))
                .select("rawPrediction", "label")
                .collectAsList();
        long inTopTwo = validated.stream()
                .filter(row -> row.<Vector>getAs(0)
                                .apply(List.of(first.labels()).indexOf(row.getString(1)))
                        > Arrays.stream(row.<Vector>getAs(0).toArray()).min().orElseThrow())
                .count();
        assertThat(first.history("validation_top2_accuracy")[0])
                .isEqualTo(inTopTwo / 50.0)
                .isGreaterThan(first.history("validation_accuracy")[0]);

        NetworkClassificationModel second = new NetworkClassifier()
                .setInitialModel(saved(first))
                .setLabels("right", "new", "high", "newer")
                .setMaxIter(1)
                .setLearningRate(1e-12)
                .fit(rows.where("label != 'left'"));
        double[] later = column(second.transform(rows), "rawPrediction");
        Agreement.assertAgrees(
                "logits of 'right' and 'high'",
                IntStream.range(0, 200)
                        .mapToObj(row -> DoubleStream.of(later[4 * row], later[4 * row + 2]))
                        .flatMapToDouble(pair -> pair)
                        .toArray(),
                IntStream.range(0, 200)
                        .mapToObj(row -> DoubleStream.of(logits[3 * row + 2], logits[3 * row]))
                        .flatMapToDouble(pair -> pair)
                        .toArray(),
                1e-6);
    }

    @Test
    void aLayerIsAnOutputColumnThatNeedsOnlyItsOwnInput() throws IOException {
        Tensor left = Tensor.input("a").apply("left", sequential(linear(3), tanh()));
        Network network =
                Network.of(left.concatenate("pair", 0, Tensor.input("b")).apply("head", linearToClasses()));
        NetworkRegressionModel model = regressor()
                .setNetwork(network)
                .setMaxIter(1)
                .setScaling("none")
                .setOutputLayers("left", "pair")
                .setOutputLayerCols("code", "both")
                .fit(table());
        Weights weights = weights(model);
        double[] want = LongStream.range(0, 200)
                .boxed()
                .flatMapToDouble(id -> IntStream.range(0, 3)
                        .mapToDouble(unit ->
                                Math.tanh(weights.get("left.0.weight").values()[unit] * Math.sin(id.doubleValue())
                                        + weights.get("left.0.bias").values()[unit])))
                .toArray();

        Dataset<Row> scored = model.transform(table());
        assertThat(scored.columns()).endsWith("prediction", "code", "both");
        Agreement.assertAgrees("the layer", column(scored, "code"), want, 1e-5);
        NetworkRegressionModel embedder = NetworkRegressionModel.load(
                saved(model.forLayer("left", "embedding").setFeaturesCol("x")));
        Dataset<Row> embedded = embedder.transform(table().selectExpr("a as x"));
        assertThat(embedded.columns()).containsExactly("x", "embedding");
        Agreement.assertAgrees("the layer alone", column(embedded, "embedding"), want, 1e-5);
        assertThatThrownBy(() -> model.transform(table().select("a"))).hasMessageContaining("there is no column 'b'");
    }

    static Stream<Arguments> mistakes() {
        Network normed = Network.of(Tensor.input("x").apply("", sequential(linear(4), batchNorm(), linearToClasses())));
        return Stream.of(
                Arguments.of(regressor().setLabelCol("held_out"), "1", "has the type boolean; use numbers"),
                Arguments.of(regressor().setLabelCol("odd"), "if(id = 7, 1e39, a)", "row 7: the label holds Infinity"),
                Arguments.of(
                        regressor().setLabelCol("odd"),
                        "if(id = 7, array(a), array(a, b))",
                        "row 7: the label has 1 values where others have 2"),
                Arguments.of(regressor().setWeightCol("odd"), "if(id = 7, -1, 1)", "row 7: the weight is -1"),
                Arguments.of(regressor().setWeightCol("odd"), "0", "every row of the train data has the weight 0"),
                Arguments.of(regressor().setPatience(2), "1", "need validation data"),
                Arguments.of(regressor().setBestMetric("accuracy"), "1", "this run's metrics are [loss, mae, rmse]"),
                Arguments.of(regressor().setOutputLayers("haed"), "1", "no layer or block named 'haed'"),
                Arguments.of(regressor().setCropSize(4), "1", "a crop size needs images"),
                Arguments.of(regressor().setScaling("imagenet"), "1", "needs colour images"),
                Arguments.of(
                        regressor().setNetwork(normed).setMicroBatches(2),
                        "1",
                        "the batch norm '1' takes its statistics; set normGroupSize to 10"),
                Arguments.of(regressor().setNetwork(Networks.resnet18()), "1", "layer 'conv1' cannot take [2]"),
                Arguments.of(
                        regressor().setNetwork(Network.of(Tensor.input("x").apply("wide", linear(3)))),
                        "1",
                        "but 'wide' yields [3]"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("mistakes")
    void aMistakeIsRefusedBeforeAnyWorkerStarts(NetworkRegressor regressor, String odd, String message)
            throws IOException {
        Log log = Log.fromNow();
        assertThatThrownBy(() -> regressor.fit(table().withColumn("odd", expr(odd))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
        assertThat(log.text()).doesNotContain("Training on");
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("io.ringfire.system.Samples#brokenNetworks")
    void aSavedEstimatorsBrokenNetworkIsRefusedByItsLayer(String good, String bad, String message) throws IOException {
        regressor().setNetwork(Networks.mlp(4)).write().save(scratch + "/saved");
        Path file = scratch.resolve("saved/metadata/part-00000");
        Files.writeString(file, Files.readString(file).replace(good, bad));
        Files.deleteIfExists(file.resolveSibling(".part-00000.crc"));
        assertThatThrownBy(() -> NetworkRegressor.load(scratch + "/saved").fit(table()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }

    @Test
    void theFastRecipeTrainsOnTwoWorkersAndItsModelAveragesViewsAsItsLastEvaluationDid() throws IOException {
        Network network = Network.of(Tensor.input("image")
                        .apply("whiten", Layers.conv2d(24, 2).whitening())
                        .apply(
                                "body",
                                Layers.sequential(
                                        Layers.gelu(),
                                        Layers.conv2d(8, 3).bias(false).identityInit(),
                                        Layers.batchNormWithFrozenScale(1e-12, 0.4),
                                        Layers.globalAvgPool(),
                                        Layers.flatten()))
                        .apply("head", Layers.linearToClasses().bias(false).rescaledInit(1))
                        .apply("scale", Layers.scale(1.0 / 8)))
                .withTestTimeAugmentation(true, 1);
        Dataset<Row> images = Samples.images(spark, 100);
        NetworkClassificationModel model = new NetworkClassifier()
                .setNetwork(network)
                .setRecipe(Recipe.fast())
                .setFeaturesCol("image")
                .setInputShape(3, Samples.SIDE, Samples.SIDE)
                .setValidationIndicatorCol("held_out")
                .setBatchSize(20)
                .setMaxIter(4)
                .setNumWorkers(2)
                .setDevice("cpu")
                .fit(images);
        NetworkClassificationModel loaded = NetworkClassificationModel.load(saved(model));
        assertThat(loaded.network())
                .isEqualTo(network.withInput("image", 3, Samples.SIDE, Samples.SIDE)
                        .withClasses(3));
        double smoothedLoss =
                loaded.transform(images.where("held_out")).select("probability", "label").collectAsList().stream()
                        .mapToDouble(row -> {
                            double[] logs = Arrays.stream(row.<Vector>getAs(0).toArray())
                                    .map(Math::log)
                                    .toArray();
                            return -0.8 * logs[row.getInt(1)]
                                    - 0.2 * Arrays.stream(logs).sum() / 3;
                        })
                        .average()
                        .orElseThrow();
        assertThat(model.history("validation_loss")[3])
                .isCloseTo(smoothedLoss, within(1e-5))
                .isLessThan(0.8);
    }
}
