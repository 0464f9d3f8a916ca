package io.ringfire.system;

import static io.ringfire.system.Pictures.asBytes;
import static io.ringfire.system.Pictures.interleaved;
import static io.ringfire.system.Pictures.probabilities;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.datasets.image.Channels;
import io.ringfire.internal.datasets.image.Images;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The forms, arrangements and faults that a DataFrame's rows may have. Kryo is on, as on many clusters. */
class FeaturesTest {
    private static final int ROWS = 24;

    @TempDir
    static Path scratch;

    private static SparkSession spark;
    private static Dataset<Row> planes;
    private static NetworkClassificationModel model;
    private static Weights weights;
    private static double[] expected;

    @BeforeAll
    static void start() throws IOException {
        spark = Sessions.builder("local[4]")
                .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .getOrCreate();
        planes = Samples.images(spark, ROWS).drop("held_out").coalesce(1);
        model = Samples.classifier().fit(planes).setDevice("cpu");
        weights = Samples.weights(model, scratch);
        expected = probabilities(model.transform(planes));
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    /** It is told no shape. */
    private static NetworkClassifier shapeless() {
        NetworkClassifier classifier = Samples.classifier();
        classifier.clear(classifier.inputShape());
        return classifier;
    }

    private static NetworkClassificationModel reloaded(NetworkClassificationModel trained) throws IOException {
        Path folder = scratch.resolve(UUID.randomUUID().toString());
        trained.write().save(folder.toString());
        // As with the command line's --out, model.json is all there is.
        Files.delete(folder.resolve("metadata/part-00000"));
        return NetworkClassificationModel.load(folder.toString())
                .setFeaturesCol(trained.getFeaturesCol())
                .setDevice("cpu");
    }

    private static void assertSameAsPlanes(NetworkClassifier classifier, Dataset<Row> rows) throws IOException {
        NetworkClassificationModel trained = classifier.fit(rows);
        assertThat(Samples.weights(trained, scratch)).isEqualTo(weights);
        assertThat(probabilities(reloaded(trained).transform(rows))).isEqualTo(expected);
    }

    private static Dataset<Row> spoil(Dataset<Row> frame, long id, String column, String value) {
        return frame.withColumn(column, expr("if(id = " + id + ", " + value + ", " + column + ")"));
    }

    @Test
    void everyFormOfTheSamePixelsTrainsAndScoresToTheSameBits() throws IOException {
        Dataset<Row> png = asBytes(planes, Pictures::png);
        assertSameAsPlanes(shapeless(), png);
        assertSameAsPlanes(shapeless(), png.withColumn("image", expr("named_struct('bytes', image, 'path', 'a')")));
        assertSameAsPlanes(
                Samples.classifier().setPixelOrder("hwc"), asBytes(planes, image -> interleaved(image, 0, 1, 2)));
        assertSameAsPlanes(
                Samples.classifier().setPixelOrder("bgr"), asBytes(planes, image -> interleaved(image, 2, 1, 0)));

        String files = Pictures.folder(scratch.resolve("files"), planes, List.of("0", "1", "2")) + "/*";
        Dataset<Row> decoded = spark.read().format("image").load(files);
        assertSameAsPlanes(
                shapeless(),
                Pictures.withFileIds(decoded, "image.origin")
                        .withColumn("label", expr("element_at(split(image.origin, '/'), -2)")));
        Dataset<Row> binary = spark.read().format("binaryFile").load(files);
        assertSameAsPlanes(
                shapeless().setFeaturesCol("content"),
                Pictures.withFileIds(binary, "path")
                        .withColumn("label", expr("cast(element_at(split(path, '/'), -2) as double)")));
    }

    @Test
    void arraysAndVectorsScoreLikeBytesAndTrainAlike() throws IOException {
        Dataset<Row> array = Pictures.as(planes, DataTypes.createArrayType(DataTypes.DoubleType), Pictures::numbers);
        Dataset<Row> sparse = Pictures.as(
                planes,
                SQLDataTypes.VectorType(),
                image -> Vectors.dense(Pictures.numbers(image)).toSparse());
        Dataset<Row> channelsLast = array.withColumn(
                "image",
                expr("transform(sequence(0, 9), y -> transform(sequence(0, 9), x ->"
                        + " transform(sequence(0, 2), c -> cast(image[100 * c + 10 * y + x] as short))))"));
        assertThat(probabilities(model.transform(array))).isEqualTo(expected);
        assertThat(probabilities(model.transform(sparse))).isEqualTo(expected);
        assertThat(probabilities(reloaded(model).setPixelOrder("hwc").transform(channelsLast)))
                .isEqualTo(expected);
        assertThatThrownBy(() -> model.transform(channelsLast).collect())
                .hasMessageContaining(
                        "has the shape [10, 10, 3] where [3, 10, 10] is needed; if its channels come last");

        assertThatThrownBy(() -> shapeless().fit(channelsLast))
                .hasMessageContaining(
                        "the pixel order of the column 'image', with the shape [10, 10, 3], is ambiguous");
        assertThat(Samples.weights(shapeless().setPixelOrder("hwc").fit(channelsLast), scratch))
                .isEqualTo(Samples.weights(Samples.classifier().fit(sparse), scratch));
    }

    @Test
    void rawPixelsInAnOrderThatNobodyGaveAreRefusedEvenWhenSkipping() {
        Network shaped = Network.of(Tensor.input("image", 3, 10, 10)
                .apply("", Layers.sequential(Layers.flatten(), Layers.linearToClasses())));
        assertThatThrownBy(() ->
                        shapeless().setNetwork(shaped).setHandleInvalid("skip").fit(planes))
                .hasMessageContaining("is ambiguous; give it with setPixelOrder");
        assertThatThrownBy(() -> Samples.classifier().setInputShape(10, 10, 3).fit(planes))
                .hasMessageContaining("seems to end with its channels");
        NetworkClassificationModel fromPng = shapeless().setMaxIter(1).fit(asBytes(planes, Pictures::png));
        assertThatThrownBy(() -> reloaded(fromPng).transform(planes).collect()).hasMessageContaining("is ambiguous");
    }

    @Test
    void rawPixelsThatStartLikeAJpegAreStillPixels() {
        Dataset<Row> marked = planes.withColumn("image", expr("concat(X'FFD8FF', substring(image, 4))"));
        assertThat(probabilities(model.transform(marked)))
                .isEqualTo(probabilities(model.transform(asBytes(marked, Pictures::png))));
    }

    /** Colour JPEGs and grey PNGs of many sizes, by their first bytes. */
    private static byte[] assorted(byte[] image) {
        int seed = image[0] & 255;
        BufferedImage other = new BufferedImage(
                11 + seed % 9,
                6 + seed % 17,
                seed % 2 == 0 ? BufferedImage.TYPE_INT_RGB : BufferedImage.TYPE_BYTE_GRAY);
        for (int at = 0; at < other.getWidth() * other.getHeight(); at++) {
            other.setRGB(at % other.getWidth(), at / other.getWidth(), image[at % 300] * 77_777);
        }
        return Pictures.encode(other, seed % 2 == 0 ? "jpeg" : "png");
    }

    @Test
    void mixedSizesFollowTheRuleThatTheModelCarries() throws IOException {
        Dataset<Row> mixed = asBytes(planes, FeaturesTest::assorted);
        Dataset<Row> cropped = asBytes(
                mixed,
                file -> Images.decode("", file, Channels.RGB)
                        .resizeAndCrop(10, 10, 10)
                        .bytes());
        Dataset<Row> stretched = asBytes(
                mixed,
                file -> Images.decode("", file, Channels.RGB).resize(10, 10).bytes());
        assertThatThrownBy(() -> shapeless().fit(mixed)).hasMessageContainingAll("differ in height", "setInputShape");
        assertThatThrownBy(() -> model.transform(mixed).collect()).hasMessageContainingAll("high and", "setResize");
        assertThat(probabilities(reloaded(model).setResize("stretch").transform(mixed)))
                .isEqualTo(probabilities(model.transform(stretched)));

        NetworkClassificationModel want = Samples.classifier().fit(cropped).setDevice("cpu");
        NetworkClassificationModel got = Samples.classifier().setResize("crop").fit(mixed);
        assertThat(Samples.weights(got, scratch)).isEqualTo(Samples.weights(want, scratch));
        assertThat(probabilities(reloaded(got).transform(mixed))).isEqualTo(probabilities(want.transform(cropped)));
    }

    @Test
    void labelsOfEveryTypeGiveTheSameModel() throws IOException {
        for (String label : List.of("tinyint(label)", "decimal(label)", "array('a', 'b', 'é')[label]")) {
            assertThat(Samples.weights(Samples.classifier().fit(planes.withColumn("label", expr(label))), scratch))
                    .as(label)
                    .isEqualTo(weights);
        }
        NetworkClassificationModel named = Samples.classifier()
                .setLabels("z", "y", "x")
                .fit(planes.withColumn("label", expr("array('z', 'y', 'x')[label]")));
        assertThat(named.labels()).containsExactly("z", "y", "x");
        assertThat(Samples.weights(named, scratch)).isEqualTo(weights);
    }

    @Test
    void invalidRowsAreNamedOrLeaveNoTrace() throws IOException {
        Dataset<Row> good = asBytes(planes, Pictures::png)
                .selectExpr("id", "image", "string(label) as label", "concat('/pets/', id) as path");
        Dataset<Row> bad = good.where("id < 5004").withColumn("id", expr("id + 100"));
        bad = spoil(bad, 5100, "image", "substring(image, 1, 90)");
        bad = spoil(bad, 5101, "image", "null");
        bad = spoil(bad, 5102, "image", "X'0102'");
        bad = spoil(bad.withColumn("label", expr("'unseen'")), 5103, "label", "null");
        Dataset<Row> rows = bad.union(good).coalesce(1);

        assertThatThrownBy(() -> shapeless().fit(rows))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("row 0 (/pets/5000): cannot decode the image in the column 'image'");
        NetworkClassificationModel keeping =
                shapeless().setHandleInvalid("keep").fit(rows);
        assertThat(keeping.labels()).containsExactly("0", "1", "2");
        assertThat(Samples.weights(keeping, scratch)).isEqualTo(weights);
        assertThatThrownBy(() -> shapeless().setHandleInvalid("skip").fit(rows.where("id > 5099")))
                .hasMessageContaining("no rows to train on; 4 were skipped as invalid, and the first is row 0");

        Dataset<Row> kept = keeping.setDevice("cpu").setScoringBatchSize(2).transform(rows);
        assertThat(kept.schema()).isEqualTo(keeping.transformSchema(rows.schema()));
        List<Row> results = kept.select("id", "error", "prediction").collectAsList();
        assertThat(results.stream().map(row -> row.getLong(0)).limit(5))
                .containsExactly(5100L, 5101L, 5102L, 5103L, 5000L);
        assertThat(results).hasSize(ROWS + 4).allMatch(row -> row.isNullAt(1) != row.isNullAt(2));
        assertThat(results.get(1).getString(1)).isEqualTo("the column 'image' holds a null");
        assertThat(results.get(2).getString(1)).contains("has 2 values where the shape [3, 10, 10] needs 300");
        Dataset<Row> skipped = keeping.setHandleInvalid("skip").transform(rows);
        assertThat(skipped.columns()).doesNotContain("error");
        assertThat(Arrays.copyOf(probabilities(skipped), expected.length)).isEqualTo(expected);
        assertThat(skipped.count()).isEqualTo(ROWS + 1);
    }

    @Test
    void aNanOrAnOddLengthCanBeSkippedWhereverItComes() throws IOException {
        NetworkClassifier linear = new NetworkClassifier()
                .setNetwork(Network.of(Tensor.input("x").apply("fc", Layers.linearToClasses())))
                .setMaxIter(1)
                .setHandleInvalid("skip");
        Dataset<Row> rows =
                spark.range(0, 20, 1, 1).selectExpr("id", "array(sin(id), 1) as features", "id % 2 as label");
        Dataset<Row> spoilt = spoil(spoil(rows, 0, "features", "array(1, 2, 3)"), 1, "features", "array(1e300, 1)");
        Log log = Log.fromNow();
        NetworkClassificationModel skipping = linear.fit(spoilt);
        assertThat(Samples.weights(skipping, scratch))
                .isEqualTo(Samples.weights(linear.fit(rows.where("id > 1")), scratch));
        assertThat(skipping.transform(spoilt).count()).isEqualTo(18);
        assertThat(log.text()).contains("Skipped 2 of 20 rows as invalid", "Skipped 2 rows of this partition");
    }

    @Test
    void coalesceUnionSkewAndOrderChangeNoBitOnSeveralWorkers() throws IOException {
        NetworkClassifier classifier = Samples.classifier().setNumWorkers(2);
        Weights want = Samples.weights(classifier.fit(planes.repartition(4).coalesce(1)), scratch);
        for (Dataset<Row> rows : List.of(
                planes.where("id < 5005").union(planes.where("id >= 5005").repartition(3)),
                planes.repartition(8, expr("id = 5001")),
                planes.orderBy("label"))) {
            assertThat(Samples.weights(classifier.fit(rows), scratch)).isEqualTo(want);
        }
    }

    @Test
    void threeRowsTrainOnFourWorkersAsOnOne() throws IOException {
        Dataset<Row> three = planes.repartition(5).filter("id < 5003");
        SameMathematics.assertAgree(
                Samples.classifier().setNumWorkers(4).fit(three),
                Samples.classifier().fit(three),
                scratch);
    }

    @Test
    void crossValidatorFindsTheLearningRate() {
        NetworkClassifier classifier = Samples.classifier().setMaxIter(4);
        CrossValidatorModel tuned = new CrossValidator()
                .setEstimator(classifier)
                .setEstimatorParamMaps(new ParamGridBuilder()
                        .addGrid(classifier.learningRate(), new double[] {1e-7, 0.05})
                        .build())
                .setEvaluator(new MulticlassClassificationEvaluator().setMetricName("accuracy"))
                .setNumFolds(2)
                .setParallelism(2)
                .fit(Samples.images(spark, 300).coalesce(1));
        assertThat(tuned.avgMetrics()[0]).isLessThan(0.7);
        assertThat(tuned.avgMetrics()[1]).isGreaterThan(0.85);
        assertThat(((NetworkClassificationModel) tuned.bestModel()).history("learning_rate"))
                .isEqualTo(classifier.fit(Samples.images(spark, 300)).history("learning_rate"));
    }
}
