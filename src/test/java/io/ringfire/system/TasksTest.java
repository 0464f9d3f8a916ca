package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.internal.datasets.image.Images;
import io.ringfire.internal.datasets.image.Levels;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Loss;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.Display;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.NetworkMultilabelClassifier;
import io.ringfire.spark.NetworkMultilabelModel;
import io.ringfire.spark.NetworkSegmentationModel;
import io.ringfire.spark.NetworkSegmenter;
import java.awt.image.BufferedImage;
import java.awt.image.IndexColorModel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.evaluation.MultilabelClassificationEvaluator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Segmentation, multi-label classification, a user's loss and rows of ids, as Spark ML stages and on the command line. */
@Tag("cluster")
class TasksTest {
    private static final int[] LEVELS = {0, 128, 200};
    private static final Network SMALL = Network.of(Tensor.input("image")
            .apply("conv", Layers.conv2d(8, 1))
            .apply("relu", Layers.relu())
            .apply("head", Layers.conv2dToClasses()));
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

    /** An off-centre box whose colour tells its class; so a mask that is not mirrored with its image cannot be learnt. */
    private static int classAt(int row, int x, int y) {
        return x < 8 + 2 * (row % 3) && y >= 4 ? 1 + row % 2 : 0;
    }

    private static byte[] image(int row) {
        BufferedImage image = new BufferedImage(32, 16, BufferedImage.TYPE_INT_RGB);
        IntStream.range(0, 512).forEach(i -> image.setRGB(i % 32, i / 32, 0xE0 << (8 * classAt(row, i % 32, i / 32))));
        return Images.png(image);
    }

    private static int[] levels(int row) {
        return IntStream.range(0, 512)
                .map(i -> LEVELS[classAt(row, i % 32, i / 32)])
                .toArray();
    }

    /** The same levels as indices into a palette of other colours, with the corner marked as ignored. */
    private static byte[] paletteMask(int row) {
        byte[] colours = new byte[256];
        new Random(1).nextBytes(colours);
        BufferedImage image = new BufferedImage(
                32, 16, BufferedImage.TYPE_BYTE_INDEXED, new IndexColorModel(8, 256, colours, new byte[256], colours));
        image.getRaster().setPixels(0, 0, 32, 16, levels(row));
        image.getRaster().setPixels(28, 0, 4, 2, new int[] {255, 255, 255, 255, 255, 255, 255, 255});
        return Images.png(image);
    }

    private static Dataset<Row> masks(IntFunction<byte[]> mask) {
        return spark.createDataFrame(
                IntStream.range(0, 30)
                        .mapToObj(i -> RowFactory.create(i, image(i), mask.apply(i), i % 5 == 0))
                        .toList(),
                StructType.fromDDL("id int, features binary, label binary, held boolean"));
    }

    private static NetworkSegmenter segmenter() {
        return new NetworkSegmenter()
                .setNetwork(SMALL)
                .setInputShape(3, 8, 16)
                .setOptimizer(Optimizer.adam())
                .setLearningRate(0.05)
                .setBatchSize(7)
                .setMaxIter(12)
                .setDevice("cpu");
    }

    @Test
    void aSegmenterLearnsFromAugmentedPaletteMasksAndPredictsAtTheImagesSize() throws Exception {
        Dataset<Row> rows = masks(TasksTest::paletteMask);
        segmenter()
                .setIgnoredLabel(255)
                .setAugmentation(Augmentation.none().withCrop(3).withFlip(true).withResizedCrop(0.5))
                .setCustomLoss(Loss.crossEntropy().plus(1, Loss.dice()))
                .setValidationIndicatorCol("held")
                .setBestMetric("mean_iou")
                .setKeepBest(true)
                .setNumWorkers(2)
                .save(scratch + "/stage");
        NetworkSegmentationModel model =
                NetworkSegmenter.load(scratch + "/stage").fit(rows);
        assertThat(model.labels()).containsExactly("0", "128", "200");
        assertThat(model.history("validation_mean_iou")[model.bestEpoch() - 1])
                .isGreaterThan(0.98)
                .isEqualTo(Arrays.stream(model.history("validation_mean_iou"))
                        .max()
                        .orElseThrow());
        model.save(scratch + "/model");
        for (Row row : NetworkSegmentationModel.load(scratch + "/model")
                .transform(rows)
                .collectAsList()) {
            assertThat(Images.levels("it", row.getAs("prediction")).values()).isEqualTo(levels(row.getInt(0)));
        }
        assertThat(Display.predictions(model, rows, 2).html().split("<img")).hasSize(1 + 2 * 3);
        assertThat(Display.confusion(model, rows).html()).contains("100.0% of 3,780 pixels are right");
    }

    @Test
    void badMasksAreRefusedWithTheirCause() {
        assertThatThrownBy(() -> segmenter().fit(masks(TasksTest::image))).hasMessageContaining("is in colour");
        assertThatThrownBy(() -> segmenter().setLabels("0", "128", "200").fit(masks(TasksTest::paletteMask)))
                .hasMessageContainingAll("the level 255", "setIgnoredLabel");
        assertThatThrownBy(() -> segmenter().setNetwork(Networks.mlp(4)).fit(masks(TasksTest::paletteMask)))
                .hasMessageContaining("[classes, height, width]");
    }

    @Test
    void theCommandLinePairsFoldersAndWritesMasks() throws Exception {
        for (int i = 0; i < 30; i++) {
            Path split = scratch.resolve(i % 5 == 0 ? "data/test" : "data/train");
            Files.write(Files.createDirectories(split.resolve("images")).resolve("cell." + i + ".png"), image(i));
            Files.write(
                    Files.createDirectories(split.resolve("masks")).resolve("cell." + i + ".png"),
                    new Levels(16, 32, levels(i)).png());
        }
        List<Object> train = List.of(
                "train",
                "--data",
                scratch.resolve("data"),
                "--model",
                Files.writeString(scratch.resolve("net.json"), SMALL.toJson()),
                "--optimizer",
                "adam",
                "--learning-rate",
                0.05,
                "--batch-size",
                7,
                "--device",
                "cpu");
        assertThat(Command.ringfire(train, "--task", "segmentation", "--out", scratch.resolve("run"))
                        .run()
                        .json()
                        .get("test_mean_iou")
                        .asDouble())
                .isEqualTo(1);
        assertThat(scratch.resolve("run/report.html")).content().contains("3,072 pixels", "Test mean IoU", "Mean IoU");
        assertThat(Command.ringfire(
                                "predict",
                                "--model",
                                scratch.resolve("run"),
                                "--data",
                                scratch.resolve("data"),
                                "--out",
                                scratch.resolve("out"),
                                "--device",
                                "cpu")
                        .run()
                        .json()
                        .get("rows")
                        .asInt())
                .isEqualTo(6);
        assertThat(Images.levels("it", Files.readAllBytes(scratch.resolve("out/cell.5.png")))
                        .values())
                .isEqualTo(levels(5));
        Command.ringfire(train).run().assertRefused("--task segmentation");
        Files.delete(scratch.resolve("data/train/masks/cell.7.png"));
        Command.ringfire(train, "--task", "segmentation").run().assertRefused("'masks'", "cell.7");
    }

    private static Dataset<Row> tagged() {
        return spark.range(120)
                .selectExpr("id % 2 * 2 - 1 as a", "cast(id / 2 as int) % 2 * 2 - 1 as b", "sin(id) as c")
                .selectExpr(
                        "*",
                        "array(a, b, c) as features",
                        "filter(array(if(a > 0, 'red', null), if(b > 0, 'big', null)), x -> x is not null) as label");
    }

    private static NetworkMultilabelClassifier tagger() {
        return new NetworkMultilabelClassifier()
                .setNetwork(Networks.mlp(8))
                .setOptimizer(Optimizer.adam())
                .setLearningRate(0.05)
                .setBatchSize(16)
                .setMaxIter(4)
                .setDevice("cpu");
    }

    @Test
    void aMultilabelClassifierTakesListsAndVectorsAndSuitsSparksEvaluator() throws Exception {
        NetworkMultilabelModel model = tagger().fit(tagged());
        model.save(scratch + "/model");
        assertThat(model.labels()).containsExactly("big", "red");
        Dataset<Row> scored = NetworkMultilabelModel.load(scratch + "/model").transform(tagged());
        assertThat(scored.where("array_sort(label) = predictedLabel").count()).isEqualTo(120);
        assertThat(new MultilabelClassificationEvaluator()
                        .setLabelCol("indices")
                        .setMetricName("microF1Measure")
                        .evaluate(scored.selectExpr(
                                "prediction", "transform(label, x -> if(x = 'big', 0d, 1d)) as indices")))
                .isEqualTo(1);
        assertThat(model.setThresholds(1, 0.5)
                        .transform(tagged())
                        .where("array_contains(predictedLabel, 'big')")
                        .count())
                .isZero();
        assertThat(Display.report(model, tagged()).html()).contains("Precision", "100.0%");

        Dataset<Row> hot = tagged().selectExpr("features", "array(if(b > 0, 1, 0), if(a > 0, 1, 0)) as label");
        assertThatThrownBy(() -> tagger().fit(hot)).hasMessageContainingAll("twice", "ML vector");
        assertThat(tagger().fit(hot.withColumn(
                                "label", org.apache.spark.ml.functions.array_to_vector(hot.col("label"))))
                        .history("train_loss"))
                .isEqualTo(model.history("train_loss"));
    }

    @Test
    void theCommandLineTakesListsOfClassesInACsvFileAndALossAsJson() throws Exception {
        Path csv = Files.write(
                scratch.resolve("rows.csv"),
                Stream.concat(
                                Stream.of("a,b,label"),
                                IntStream.range(0, 90)
                                        .mapToObj(i -> List.of("1,0,red", "0,1,big", "1,1,\"big, red\"")
                                                .get(i % 3)))
                        .toList());
        JsonNode result = Command.ringfire(
                        "train",
                        "--task",
                        "multilabel",
                        "--data",
                        csv,
                        "--test-data",
                        csv,
                        "--assemble",
                        "a,b",
                        "--model",
                        "mlp",
                        "--batch-size",
                        8,
                        "--device",
                        "cpu",
                        "--out",
                        scratch.resolve("run"),
                        "--custom-loss",
                        Files.writeString(
                                scratch.resolve("loss.json"),
                                Loss.binaryCrossEntropy(2, 3).toJson()))
                .run()
                .json();
        assertThat(List.of(
                        result.get("test_f1").asDouble(), result.get("test_auc").asDouble()))
                .containsOnly(1.0);
        Command.ringfire(
                        "predict",
                        "--model",
                        scratch.resolve("run"),
                        "--data",
                        csv,
                        "--out",
                        scratch.resolve("out.csv"),
                        "--device",
                        "cpu")
                .run()
                .json();
        assertThat(Files.readAllLines(scratch.resolve("out.csv")).stream()
                        .limit(4)
                        .map(line -> line.split(",", -1)[1]))
                .containsExactly("predictedLabel", "red", "big", "big;red");
    }

    @Test
    void aTransformerLearnsFromRowsOfDifferentLengths() {
        Dataset<Row> rows = spark.range(96)
                .selectExpr(
                        "concat(array_repeat(300L + id % 7, cast(1 + id % 5 as int)), array(1 + id % 2)) as features",
                        "id % 2 as label");
        NetworkClassificationModel model = new NetworkClassifier()
                .setNetwork(Networks.bert(310, 16, 1, 2, 0))
                .setOptimizer(Optimizer.adamW())
                .setLearningRate(0.01)
                .setBatchSize(16)
                .setMaxIter(12)
                .setNumWorkers(2)
                .setDevice("cpu")
                .fit(rows);
        assertThat(model.transform(rows).where("prediction = label").count()).isEqualTo(96);
        assertThatThrownBy(() -> model.transform(spark.range(1).selectExpr("array_repeat(1, 7) as features"))
                        .collect())
                .hasMessageContaining("has 7 ids, but the network takes at most 6");
    }
}
