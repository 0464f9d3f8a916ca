package io.ringfire.system;

import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.Ringfire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command line, on tables and on folders of images. */
@Tag("cluster")
class DataCommandTest {
    private static final List<String> CLASSES = List.of("-5", "=1+1", "@cat, \"big\"");

    @TempDir
    static Path scratch;

    private static SparkSession spark;
    private static Dataset<Row> planes;
    private static Path run;
    private static JsonNode summary;

    /** The test images lack the first class, so their own numbering differs from the training images'. */
    @BeforeAll
    static void train() throws Exception {
        spark = Sessions.builder("local[2]").getOrCreate();
        planes = Samples.images(spark, 150).drop("held_out").coalesce(1);
        Path images = Pictures.folder(scratch.resolve("my images"), planes, CLASSES);
        Path tests = Pictures.folder(scratch.resolve("others"), planes.where("label > 0"), CLASSES);
        Files.writeString(images.resolve("-5/broken.png"), "not an image");
        Path network =
                Files.writeString(scratch.resolve("net.json"), Samples.smooth().toJson());
        run = scratch.resolve("run");
        Command.Result result = Command.ringfire(
                        List.of("train", "--data", images, "--test-data", tests, "--model", network, "--out", run),
                        List.of("--handle-invalid", "skip", "--epochs", 4, "--batch-size", 16, "--device", "cpu"))
                .run();
        summary = result.json();
        assertThat(result.err()).contains("Skipped 1 of 151 rows as invalid", "broken.png");
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static Command.Result predict(Path data, Path out, Object... flags)
            throws IOException, InterruptedException {
        return Command.ringfire(
                        "predict", "--model", run, "--data", data, "--out", out, "--device", "cpu", List.of(flags))
                .run();
    }

    @Test
    void aFolderForEachClassTrainsAndIsTestedByClassName() {
        assertThat(summary.get("rows").asInt()).isEqualTo(150);
        assertThat(summary.get("skipped_rows").asInt()).isEqualTo(1);
        assertThat(summary.get("test_accuracy").asDouble()).isGreaterThan(0.9);
    }

    @Test
    void aParquetTableGivesACsvWhoseNamesStayText() throws Exception {
        Path table = scratch.resolve("table");
        Pictures.asBytes(planes, Pictures::png)
                .selectExpr("concat('+id', id) as name", "if(id = 5001, null, image) as image", "label")
                .write()
                .parquet(table.toString());
        Path csv = scratch.resolve("scores.csv");
        JsonNode result = predict(table, csv, "--handle-invalid", "keep", "--id-col", "name")
                .json();
        assertThat(result.get("rows").asInt()).isEqualTo(149);
        assertThat(result.get("invalid_rows").asInt()).isEqualTo(1);
        assertThat(result.get("accuracy").asDouble()).isGreaterThan(0.9);

        List<String> lines = Files.readAllLines(csv);
        assertThat(lines.get(0)).isEqualTo("id,prediction,predictedLabel,p0,p1,p2,error");
        assertThat(lines.get(2)).isEqualTo("'+id5001,,,,,,the column 'image' holds a null");
        assertThat(lines.stream().skip(1).map(line -> line.substring(0, line.indexOf(','))))
                .containsExactlyElementsOf(
                        IntStream.range(5000, 5150).mapToObj(id -> "'+id" + id).toList());
        for (String name : List.of(",0,-5,", ",1,'=1+1,", ",2,\"'@cat, \"\"big\"\"\",")) {
            assertThat(lines).anyMatch(line -> line.contains(name));
        }
    }

    @Test
    void anArrowFileGivesParquetInItsOwnOrder() throws Exception {
        Path folder = scratch.resolve("folder");
        Ringfire.prepare(planes, folder.toString(), Samples.classifier());
        Path arrow = folder.resolve("train-00000.arrow");
        Path out = scratch.resolve("scores.parquet");
        assertThat(predict(arrow, out).json().get("rows").asInt()).isEqualTo(150);

        Dataset<Row> got = spark.read().parquet(out.toString());
        assertThat(out).isRegularFile();
        assertThat(scratch.toFile().list())
                .filteredOn(name -> name.contains("scores"))
                .containsExactly("scores.parquet");
        assertThat(got.columns()).containsExactly("id", "prediction", "predictedLabel", "p0", "p1", "p2");
        assertThat(got.collectAsList().stream().map(row -> row.getLong(0)))
                .containsExactlyElementsOf(LongStream.range(0, 150).boxed().toList());
        Dataset<Row> want = NetworkClassificationModel.load(run.toString())
                .setFeaturesCol("image")
                .setDevice("cpu")
                .transform(spark.read().format("ringfire").load(arrow.toString()))
                .withColumn("p", org.apache.spark.ml.functions.vector_to_array(expr("probability"), "float32"))
                .selectExpr("int(prediction)", "predictedLabel", "p[0]", "p[1]", "p[2]");
        assertThat(got.drop("id").collectAsList()).isEqualTo(want.collectAsList());
    }

    @Test
    @Tag("cifar")
    void huggingFacesTwoLayoutsConvertToTheSameFolder() throws Exception {
        Path sample = Build.tool("RINGFIRE_SHARED_DATA").resolve("huggingface-sample");
        for (String layout : List.of("plain_text", "save_to_disk")) {
            JsonNode result = Command.ringfire("convert", sample.resolve(layout), scratch.resolve(layout))
                    .run()
                    .json();
            assertThat(result.get("splits")).hasToString("{\"train\":250,\"test\":50}");
        }
        assertThat(scratch.resolve("plain_text/_ringfire.json"))
                .hasSameBinaryContentAs(scratch.resolve("save_to_disk/_ringfire.json"))
                .content()
                .contains("airplane");
    }

    @Test
    void whatIsAmbiguousMustBeSaidByFlag() throws Exception {
        Path table = scratch.resolve("raw");
        planes.selectExpr("image", "image as mask", "label").write().parquet(table.toString());
        List<Object> convert = List.of("convert", table, scratch.resolve("converted"), "--input-shape", "3,10,10");
        Command.ringfire(convert).run().assertRefused("could be any of [image, mask]; name it with --features-col");
        Command.ringfire(convert, "--features-col", "mask").run().assertRefused("is ambiguous", "--pixel-order");
        assertThat(Command.ringfire(convert, "--features-col", "mask", "--pixel-order", "chw")
                        .run()
                        .json()
                        .get("rows")
                        .asInt())
                .isEqualTo(150);
    }
}
