package io.ringfire.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Labels, folders and files as people have them, on the command line. */
@Tag("cluster")
class UsualInputsTest {
    private static final List<Object> FAST =
            List.of("--model", "mlp", "--epochs", 6, "--batch-size", 8, "--learning-rate", 0.03, "--device", "cpu");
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

    private Path at(String name) {
        return scratch.resolve(name);
    }

    private static Command.Result train(Path data, Object... flags) throws Exception {
        return Command.ringfire("train", "--data", data, FAST, List.of(flags)).run();
    }

    private Command.Result predict(Path data, Object... flags) throws Exception {
        return Command.ringfire(
                        "predict",
                        "--model",
                        at("run"),
                        "--data",
                        data,
                        "--out",
                        at("out.csv"),
                        "--overwrite",
                        "--device",
                        "cpu",
                        List.of(flags))
                .run();
    }

    private List<String> predictedLabels() throws IOException {
        return Files.readAllLines(at("out.csv")).stream()
                .skip(1)
                .map(line -> line.split(",", -1)[2])
                .toList();
    }

    private Path parquet(Dataset<Row> rows, String name) {
        rows.coalesce(1).write().mode("append").parquet(at(name).toString());
        return at(name);
    }

    private static double figure(Command.Result result, String name) throws IOException {
        return result.json().get(name).asDouble();
    }

    /** After the data has been read, the log's place is told before the refusal. */
    private static void assertRefusedLate(Command.Result result, String... parts) {
        assertThat(result.status()).as(result.err()).isEqualTo(2);
        assertThat(result.err()).contains(parts).doesNotContain("\tat ");
    }

    @Test
    void aWrappedTreeWithLongSplitNamesIsUnderstoodAndDescribed() throws Exception {
        Marks.tree(at("data/scenes/seg_train"), "bus", "car", "train");
        Marks.tree(at("data/scenes/seg_test"), "bus", null, "train", "tram");
        Files.writeString(at("data/scenes/seg_train/bus/notes.txt"), "mine");
        Command.Result result = train(at("data"));
        assertThat(figure(result, "test_accuracy")).isCloseTo(2 / 3.0, within(1e-9));
        assertThat(result.err())
                .containsSubsequence(
                        "as not images: scenes/seg_train/bus/notes.txt",
                        "Rows: 24 train, 24 test; features is uint8 [3, 8, 8]",
                        "4 classes (train/test rows): bus (8/8), car (8/0), train (8/8), tram (0/8)",
                        "Warning: The test data has classes with no training row, whose rows will count as wrong: tram",
                        "Training on 24 rows");
    }

    @Test
    void oneClassAndHeldOutDataOfNoTrainedClassAreErrors() throws Exception {
        assertRefusedLate(train(Marks.tree(at("one"), "cat")), "the one class 'cat'");
        Marks.tree(at("data/train"), "n01", "n02");
        Marks.tree(at("data/val"), "images");
        assertRefusedLate(
                train(at("data")), "no row of the validation data has a class that is trained: its classes are images");
    }

    @Test
    void givenLabelsAreMatchedByNameAndNewPicturesNeedNone() throws Exception {
        Path pets = Marks.tree(at("pets"), "cat", "dog");
        Command.Result result = train(
                pets,
                "--labels",
                "dog,cat,fox",
                "--test-data",
                Marks.tree(at("more"), null, "dog"),
                "--out",
                at("run"));
        assertThat(figure(result, "test_accuracy")).isEqualTo(1);
        assertThat(result.err()).contains("These classes have no row at all: fox");
        assertThat(figure(predict(pets), "accuracy")).isEqualTo(1);
        assertThat(predictedLabels()).startsWith("cat").endsWith("dog");

        assertThat(predict(pets.resolve("dog")).json().has("accuracy")).isFalse();
        assertThat(predictedLabels()).hasSize(8).containsOnly("dog");
        predict(pets.resolve("cat/3.png")).json();
        assertThat(predictedLabels()).containsExactly("cat");
        predict(pets.resolve("*/1.png")).json();
        assertThat(predictedLabels()).containsExactly("cat", "dog");

        Dataset<Row> floats =
                spark.range(4).selectExpr("array_repeat(array_repeat(array_repeat(0.5, 8), 8), 3) as image");
        assertThat(predict(parquet(floats, "floats")).err())
                .containsOnlyOnce("holds floats of at most 1, but the model was trained on pixels");
    }

    @Test
    void numberedFoldersMeetIntegerLabels() throws Exception {
        Path folders = Marks.tree(
                at("folders"), IntStream.range(0, 12).mapToObj(String::valueOf).toArray(String[]::new));
        assertThat(figure(train(folders, "--test-data", parquet(Marks.pictures(spark, 12), "test")), "test_accuracy"))
                .isEqualTo(1);
    }

    /** The first release put numbered folders in that order by itself. */
    @Test
    void aRunOnNumberedFoldersInTheOrderOfTextResumesInThatOrder() throws Exception {
        Path folders = Marks.tree(at("folders"), "1", "10", "2");
        train(folders, "--labels", "1,10,2", "--out", at("run")).json();
        assertThat(train(folders, "--resume", "--out", at("run")).err()).contains("Resuming after step 18");

        Dataset<Row> rows = spark.read().format("ringfire").load(folders.toString());
        Marks.classifier("image")
                .setCheckpointDir(scratch.toString())
                .setRunId("api")
                .setLabels("1", "10", "2")
                .fit(rows);
        assertThat(Marks.classifier("image")
                        .setCheckpointDir(scratch.toString())
                        .setRunId("api")
                        .setMaxIter(9)
                        .fit(rows)
                        .labels())
                .containsExactly("1", "10", "2");
        assertThat(Marks.classifier("image").fit(rows).labels()).containsExactly("1", "2", "10");
    }

    @Test
    void wholeNumbersThatAreNamedAreNamesAlsoInAWarmStart() throws Exception {
        Path signs = parquet(Marks.table(spark).withColumn("label", functions.expr("2 * label - 1")), "signs");
        assertRefusedLate(train(signs, "--assemble", "a,b"), "the label -1", "--labels");
        assertThat(figure(
                        train(signs, "--assemble", "a,b", "--labels=1,-1", "--test-data", signs, "--out", at("run")),
                        "test_accuracy"))
                .isEqualTo(1);
        assertThat(figure(predict(signs), "accuracy")).isEqualTo(1);
        assertThat(predictedLabels()).startsWith("-1", "1");
        assertThat(train(signs, "--assemble", "a,b", "--initial-model", at("run"))
                        .err())
                .contains("2 of its 2 classes are kept by name");
    }

    @Test
    @Tag("long")
    void accentsAreReadInAnAsciiLocale() throws Exception {
        Path birds = Marks.tree(at("birds"), "crow", "duck", "m\u00f6we");
        Path table = parquet(Marks.table(spark).drop("label"), "table/label=a").getParent();
        Files.move(
                parquet(Marks.table(spark).drop("label"), "other"),
                Path.of(URI.create(table.toUri() + "label=%C3%A4")));
        Command.Result images =
                Command.ringfire("convert", birds, at("1")).with("LC_ALL", "C").run();
        assertThat(figure(images, "rows")).isEqualTo(24);
        assertThat(Files.readString(at("1/_ringfire.json"))).contains("m\u00f6we");
        assertThat(figure(
                        Command.ringfire("convert", table, at("2"), "--assemble", "a,b")
                                .with("LC_ALL", "C")
                                .run(),
                        "rows"))
                .isEqualTo(128);
    }

    @Test
    void otherImageFormatsGiveThePngsResult() throws Exception {
        double loss = figure(train(Marks.tree(at("png"), "cat", "dog")), "train_loss");
        assertThat(figure(
                        train(Marks.encodedTree(at("bmp"), "bmp", image -> Marks.encode(image, "bmp"), "cat", "dog")),
                        "train_loss"))
                .isEqualTo(loss);
    }

    @Test
    void sixteenBitGreyIsLearntFromItsLowByteAlone() throws Exception {
        Path scans = Marks.encodedTree(
                at("scans"),
                "png",
                image -> {
                    BufferedImage deep = new BufferedImage(8, 8, BufferedImage.TYPE_USHORT_GRAY);
                    IntStream.range(0, 64)
                            .forEach(i -> deep.getRaster()
                                    .setSample(i % 8, i / 8, 0, 0x1000 + (image.getRGB(i % 8, i / 8) & 255)));
                    return Marks.encode(deep, "png");
                },
                "clear",
                "lesion");
        train(scans, "--out", at("run")).json();
        assertThat(figure(predict(scans), "accuracy")).isEqualTo(1);
    }

    @Test
    void aModelKnowsItsColumnsAlsoThroughAFolder() throws Exception {
        Path table = parquet(Marks.table(spark).withColumn("flag", functions.expr("b > 100")), "table");
        Files.write(table.resolve("banner.png"), Marks.encode(Marks.picture(0, 0), "png"));
        Command.ringfire("convert", table, at("folder"), "--assemble", "a,b,flag")
                .run()
                .json();
        train(at("folder"), "--out", at("run")).json();
        assertThat(figure(predict(table), "accuracy")).isEqualTo(1);
        assertThat(figure(predict(table, "--assemble", "flag,b,a"), "accuracy")).isEqualTo(1);
        assertRefusedLate(predict(table, "--assemble", "b,a,label"), "the model was trained on [a, b, flag]");
        assertRefusedLate(predict(parquet(Marks.table(spark), "lacking")), "there is no column 'flag'");
    }

    @Test
    void aPartitionCalledTrainIsAClassAndFilesOfTwoTypesAreWidened() throws Exception {
        parquet(
                Marks.table(spark).where("label = 0").selectExpr("a", "bigint(b) as b", "1 as note"),
                "table/label=bus");
        parquet(Marks.table(spark).where("label = 1").selectExpr("a", "b", "'x' as note"), "table/label=train");
        assertThat(train(at("table"), "--assemble", "a,b").err()).contains("bus (32), train (32)", "Epoch 6/6");
        assertRefusedLate(
                train(at("table"), "--assemble", "a,note"),
                "'note' is int in",
                "label=bus/part",
                "but string in",
                "label=train/part");
    }

    @Test
    void aTestSplitWithoutLabelsIsPassedOverUnlessItWasAskedFor() throws Exception {
        parquet(Marks.table(spark), "table/train");
        parquet(Marks.table(spark).withColumn("label", functions.lit(-1)), "table/test");
        parquet(Marks.table(spark).drop("label"), "table/validation");
        Command.Result result = train(at("table"), "--assemble", "a,b");
        assertThat(result.json().has("test_loss")).isFalse();
        assertThat(result.err())
                .contains("Passed over the split 'test'", "Passed over the split 'validation'", "has no labels");
        assertRefusedLate(
                train(at("table/train"), "--assemble", "a,b", "--test-data", at("table/test")), "the label -1");
    }

    @Test
    void aDeltaTableAndAnArchiveAreRefusedByName() throws Exception {
        Files.createDirectory(parquet(Marks.table(spark), "table").resolve("_delta_log"));
        train(at("table"), "--assemble", "a,b").assertRefused("a table of Delta");
        train(Files.writeString(at("data.zip"), "PK")).assertRefused("zip archive; unpack it", "Ringfire reads");
    }

    private static String csv() {
        return Marks.table(spark).collectAsList().stream()
                .map(row -> row.mkString(",") + ",\"a, \"\"b\"\"\nc\"\n")
                .collect(Collectors.joining("", "a,b,label,text\n", ""));
    }

    /** The rows' fingerprint, as convert finds it. */
    private String fingerprint(String name, String text, Object... flags) throws Exception {
        Command.ringfire(
                        "convert",
                        Files.writeString(at(name), text),
                        at(name + "-folder"),
                        "--assemble",
                        "a,b",
                        List.of(flags))
                .run()
                .json();
        return Files.readAllLines(at(name + "-folder/_ringfire.json")).stream()
                .filter(line -> line.contains("fingerprint"))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void textAsPeopleSaveItGivesTheRowsOfTheCleanFile() throws Exception {
        String clean = fingerprint("clean.csv", csv());
        assertThat(fingerprint(
                        "excel.csv",
                        "\ufeff\"a\"" + (csv() + "\n,,,\n").substring(1).replace("\n", "\r\n")))
                .isEqualTo(clean);
        assertThat(fingerprint(
                        "german.csv",
                        csv().replace(',', ';').replace('.', ','),
                        "--csv-option",
                        "sep=;",
                        "--csv-option",
                        "locale=de-DE"))
                .isEqualTo(clean);
        assertThat(fingerprint("tabs.tsv", csv().replace(',', '\t'))).isEqualTo(clean);
        assertThat(fingerprint(
                        "lines.jsonl",
                        String.join("\n", Marks.table(spark).toJSON().collectAsList())))
                .isEqualTo(clean);

        train(parquet(Marks.table(spark), "table"), "--assemble", "a,b", "--out", at("run"))
                .json();
        assertThat(figure(predict(at("excel.csv")), "accuracy")).isEqualTo(1);
        assertThat(Files.readAllLines(at("out.csv")))
                .hasSize(65)
                .last()
                .asString()
                .startsWith("63,1,");
    }

    @ParameterizedTest(name = "{2}")
    @CsvSource(delimiter = '|', textBlock = """
            a;b;label/1,5;2;0             | header=true | semicolons seem to separate
            a;b;label/1,5;2;0/2;2;1       | sep=;       | numbers with commas, such as '1,5'
            Sales/a,b,label/1,2,0         | header=true | a title above the header
            Sales,,/a,b,label/1,2,0       | header=true | a title above the header
            a,b,label/1,2,0/1,2           | header=true | must have the fields of the header
            a,b,label/1,2,0/NA,2,1        | header=true | it has 'NA'
            a,b,label/1,2,m\u00f6we       | header=true | encoding=windows-1252
            a,b,label/1,2,0               | separator=; | not an option of Spark's CSV reader
            """)
    void otherTextIsRefusedWithItsCause(String lines, String option, String cause) throws Exception {
        Path file = Files.writeString(at("data.csv"), lines.replace('/', '\n'), ISO_8859_1);
        assertRefusedLate(train(file, "--assemble", "a,b", "--csv-option", option), "data.csv", cause);
    }

    @Test
    @Tag("python")
    void aParquetColumnThatSparkCannotReadFailsOnlyARunThatNeedsIt() throws Exception {
        String script = """
                import sys, numpy as np, pyarrow as pa, pyarrow.parquet as pq
                n = np.arange(16)
                columns = {"a": n % 2, "label": n % 2, "seen": pa.array(n, pa.timestamp("ns")), "packed": n}
                pq.write_table(pa.table(columns), sys.argv[1], compression={name: "brotli" if name == "packed" else "snappy" for name in columns})
                pq.write_table(pa.table({"half": n.astype("f2"), "label": n % 2}), sys.argv[2])
                """;
        Command.Result written = Command.of(
                        Build.tool("RINGFIRE_PYTHON"), "-c", script, at("t.parquet"), at("half.parquet"))
                .run();
        assertThat(written.status()).as(written.err()).isZero();
        assertThat(figure(train(at("t.parquet"), "--assemble", "a"), "rows")).isEqualTo(16);
        train(at("t.parquet"), "--assemble", "seen").assertRefused("'seen'", "NANOS");
        train(at("half.parquet"), "--assemble", "half").assertRefused("'half'", "float16");
        train(at("t.parquet"), "--assemble", "packed").assertRefused("'packed'", "Brotli");
    }

    @Test
    void shardedWeightsWithTensorsToSkipGiveTheSameModel() throws Exception {
        train(Marks.tree(at("pets"), "cat", "dog"), "--out", at("run")).json();
        Map<String, String> shards = new TreeMap<>(Map.of("mask", "odd", "none", "odd"));
        Samples.weights(at("run")).tensors().forEach((name, tensor) -> {
            shards.put(name, name);
            assertThatNoException()
                    .isThrownBy(() -> Files.write(at(name), Safetensors.toBytes(new Weights(Map.of(name, tensor)))));
        });
        byte[] header =
                "{\"mask\":{\"dtype\":\"BOOL\",\"shape\":[2],\"data_offsets\":[0,2]},\"none\":{\"dtype\":\"F32\",\"shape\":[0],\"data_offsets\":[0,0]}}"
                        .getBytes(UTF_8);
        Files.write(
                at("odd"),
                ByteBuffer.allocate(8 + header.length + 2)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(header.length)
                        .put(header)
                        .array());
        new ObjectMapper().writeValue(at("model.safetensors.index.json").toFile(), Map.of("weight_map", shards));
        List<Object> command = List.of(
                "import",
                "--model",
                "mlp",
                "--input-shape",
                "3,8,8",
                "--classes",
                2,
                "--scaling",
                "symmetric",
                "--out",
                at("imported"),
                "--weights",
                at("model.safetensors.index.json"));
        Command.ringfire(command, "--skip-weights", "none")
                .run()
                .assertRefused("mask has the type BOOL", "--skip-weights");
        Command.ringfire(command, "--skip-weights", "none", "--skip-weights", "mask")
                .run()
                .json();
        assertThat(at("imported/model.safetensors")).hasSameBinaryContentAs(at("run/model.safetensors"));
    }
}
