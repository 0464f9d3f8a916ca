package io.ringfire.system;

import static io.ringfire.system.Pictures.probabilities;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ringfire.internal.compat.ScalaInterop;
import io.ringfire.internal.data.source.ParquetFiles;
import io.ringfire.internal.datasets.arrow.ArrowFiles;
import io.ringfire.internal.datasets.arrow.ArrowPart;
import io.ringfire.internal.datasets.arrow.ArrowRows;
import io.ringfire.internal.datasets.arrow.ArrowTable;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.Ringfire;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The format "ringfire", and prepared folders. */
class DataSourceTest {
    private static SparkSession spark;

    @TempDir
    Path scratch;

    @BeforeAll
    static void start() {
        spark = Sessions.builder("local[2]")
                .config("spark.sql.datetime.java8API.enabled", true)
                .getOrCreate();
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static Dataset<Row> load(Path path, String split) {
        return spark.read().format("ringfire").option("split", split).load(path.toString());
    }

    private static NetworkClassifier classifier() {
        return new NetworkClassifier()
                .setNetwork(Samples.smooth())
                .setFeaturesCol("image")
                .setMaxIter(1)
                .setLearningRate(0.001)
                .setDevice("cpu");
    }

    private static List<Long> ids(Dataset<Row> frame, String column) {
        return frame.select(column).as(Encoders.LONG()).collectAsList();
    }

    @Test
    void whatAKilledWriterLeavesIsRefusedAndNotReadAsPlainArrow() throws Exception {
        Path folder = scratch.resolve("folder");
        Path marker = folder.resolve("_ringfire-unfinished");
        Dataset<Row> rows = spark.range(20).selectExpr("array(double(id)) as features", "int(id % 2) as label");
        List<String> changes = new ArrayList<>();
        try (WatchService watch = FileSystems.getDefault().newWatchService()) {
            Files.createDirectory(folder)
                    .register(watch, StandardWatchEventKinds.ENTRY_CREATE, StandardWatchEventKinds.ENTRY_DELETE);
            Ringfire.prepare(rows, folder.toString());
            while (!changes.contains("ENTRY_DELETE _ringfire-unfinished")) {
                WatchKey key = watch.poll(10, TimeUnit.SECONDS);
                key.pollEvents().forEach(event -> changes.add(event.kind() + " " + event.context()));
                key.reset();
            }
        }
        assertThat(changes)
                .containsSubsequence(
                        "ENTRY_CREATE _ringfire-unfinished",
                        "ENTRY_CREATE train-00000.arrow",
                        "ENTRY_CREATE _ringfire.json",
                        "ENTRY_DELETE _ringfire-unfinished");

        Files.move(folder.resolve("_ringfire.json"), marker);
        assertThatThrownBy(() -> load(folder, "train")).hasMessageContaining("is not a finished Ringfire folder");
    }

    @Test
    void aPreparedFolderIsReadInPlaceUntilItIsTouched() throws IOException {
        Dataset<Row> png = Pictures.asBytes(Samples.images(spark, 40), Pictures::png)
                .withColumn("label", expr("array('a', 'b', 'c')[label]"));
        NetworkClassifier classifier = classifier()
                .setInputShape(3, 8, 6)
                .setResize("crop")
                .setIdCol("id")
                .setValidationIndicatorCol("held_out");
        Path folder = scratch.resolve("my pets [1]");
        Ringfire.prepare(png, folder.toString(), classifier);
        NetworkClassificationModel want = classifier.fit(png);
        assertThatThrownBy(() -> Ringfire.prepare(png, folder.toString())).hasMessageContaining("is not empty");
        assertThatThrownBy(() -> load(folder, ""))
                .hasMessageContaining("holds the splits [train, validation]; name the one to read");

        SparkSession noStaging = spark.newSession();
        noStaging.conf().set("spark.ringfire.stagingDir", Build.JAR.toString());
        Dataset<Row> both = noStaging
                .read()
                .format("ringfire")
                .option("split", "train,validation")
                .load(folder.toString());
        NetworkClassifier plain = classifier().setValidationIndicatorCol("validation");
        NetworkClassificationModel inPlace = plain.fit(both);
        assertThatThrownBy(() -> plain.fit(both.where("id > 0"))).hasMessageContaining("stagingDir");
        assertThatThrownBy(() -> classifier().fit(both)).hasMessageContaining("stagingDir");

        for (NetworkClassificationModel got :
                List.of(inPlace, plain.fit(load(folder, "train,validation").where("id > 0")))) {
            assertThat(Samples.weights(got, scratch)).isEqualTo(Samples.weights(want, scratch));
            assertThat(got.history("validation_loss")).isEqualTo(want.history("validation_loss"));
            assertThat(got.labels()).containsExactly("a", "b", "c");
            assertThat(probabilities(got.transform(png)))
                    .isEqualTo(probabilities(want.transform(load(folder, "train,validation"))));
        }
    }

    @Test
    void prepareFindsColumnsByTypeAndNeverPicksAmongSeveral() {
        Dataset<Row> rows = spark.range(5).selectExpr("id", "array(float(id), 2) as x", "id % 2 = 0 as even");
        String folder = scratch.resolve("numbers").toString();
        assertThatThrownBy(() -> Ringfire.prepare(rows.withColumn("y", expr("x")), folder))
                .hasMessageContaining("features is ambiguous, as it could be any of [x, y]");
        assertThatThrownBy(() -> Ringfire.prepare(rows.withColumn("note", expr("'a'")), folder))
                .hasMessageContaining("labels is ambiguous, as it could be any of [even, note]");
        Ringfire.prepare(rows, folder);
        assertThat(spark.read().format("ringfire").load(folder).collectAsList())
                .containsExactlyInAnyOrderElementsOf(
                        rows.withColumn("even", expr("int(even)")).collectAsList());
        assertThatThrownBy(() ->
                        spark.read().format("ringfire").option("spilt", "train").load(folder))
                .hasMessageContaining("'spilt' is not an option");
    }

    @Test
    void filesAreReadInParallelInOrderAndOnlyForTheColumnsNeeded() throws IOException {
        Dataset<Row> cifar = load(Samples.cifarFile(scratch.resolve("data.bin"), 2600), "");
        assertThat(cifar.javaRDD().getNumPartitions()).isEqualTo(2);
        assertThat(ids(cifar, "id")).isEqualTo(LongStream.range(0, 2600).boxed().toList());
        Path folder = scratch.resolve("folder");
        Ringfire.prepare(cifar, folder.toString());
        Dataset<Row> prepared = load(folder, "");
        assertThat(prepared.javaRDD().getNumPartitions()).isEqualTo(2);
        assertThat(prepared.schema()).isEqualTo(cifar.schema());
        String digest = "bit_xor(xxhash64(id, image, label))";
        assertThat(prepared.selectExpr(digest).head())
                .isEqualTo(cifar.selectExpr(digest).head());

        Path file = folder.resolve("train-00000.arrow");
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);
        assertThat(prepared.where("label = id % 10").count()).isEqualTo(2600);
        assertThatThrownBy(() -> prepared.selectExpr(digest).head()).hasMessageContaining("train-00000.arrow");
    }

    @Test
    void theSameImagesInEveryKindOfFileGiveTheSamePredictions() throws IOException {
        Dataset<Row> cifar = load(Samples.cifarFile(scratch.resolve("data.bin"), 30), "");
        NetworkClassificationModel model = classifier().fit(cifar);
        assertThat(model.labels()).startsWith("airplane");
        double[] want = probabilities(model.transform(cifar));

        Path folder = scratch.resolve("folder");
        Ringfire.prepare(cifar, folder.toString());
        assertThat(probabilities(model.transform(load(folder, "")))).isEqualTo(want);
        assertThat(probabilities(model.transform(load(folder.resolve("train-00000.arrow"), ""))))
                .isEqualTo(want);

        Path images = scratch.resolve("images");
        Pictures.folder(images.resolve("train"), cifar, List.of(model.labels()));
        Pictures.folder(images.resolve("test"), cifar.where("id = 4"), List.of(model.labels()));
        assertThatThrownBy(() -> load(images, "")).hasMessageContaining("holds the splits [test, train]");
        assertThat(load(images, "test").head().<Integer>getAs("label")).isEqualTo(4);
        Dataset<Row> files = load(images, "train");
        assertThat(probabilities(model.transform(Pictures.withFileIds(files, "path"))))
                .isEqualTo(want);
        assertThat(Samples.weights(classifier().fit(files), scratch)).isEqualTo(Samples.weights(model, scratch));
    }

    @Test
    void parquetRowsAreNumberedInTheOrderOfTheirFiles() {
        String table = scratch.resolve("a {table}").toString();
        spark.range(0, 900, 1, 1)
                .selectExpr("id", "if(id < 10, 0, if(id < 800, 1, 2)) as label")
                .write()
                .partitionBy("label")
                .parquet(table);
        Dataset<Row> rows = parquet("file:" + table, "");
        assertThat(rows.where("id = _ringfire_position and (label = 0) = (id < 10)")
                        .count())
                .isEqualTo(900);
    }

    @Test
    @Tag("python")
    void tablesThatPyarrowWritesGiveTheSamePredictions() throws Exception {
        Path source = Samples.cifarFile(scratch.resolve("data.bin"), 20);
        Command.Result written = Command.of(
                        Build.tool("RINGFIRE_PYTHON"),
                        Build.ROOT.resolve("src/test/python/write_tables.py"),
                        source,
                        scratch)
                .run();
        assertThat(written.status()).as(written.err()).isZero();
        NetworkClassificationModel model = classifier().fit(load(source, ""));
        double[] want = probabilities(model.transform(load(source, "")));
        for (String form : List.of("named", "view", "nested")) {
            assertThat(probabilities(model.transform(load(scratch.resolve(form), ""))))
                    .as(form)
                    .isEqualTo(want);
        }
        Dataset<Row> unnamed = load(scratch.resolve("unnamed"), "");
        assertThatThrownBy(() -> classifier().fit(unnamed)).hasMessageContaining("[32, 32, 3], is ambiguous");
        assertThat(probabilities(classifier().setPixelOrder("hwc").fit(unnamed).transform(unnamed)))
                .isEqualTo(want);
    }

    @Test
    @Tag("cifar")
    void huggingFacesFilesGiveThePredictionsOfCifarsOwn() throws IOException {
        Path sample = Build.tool("RINGFIRE_SHARED_DATA").resolve("huggingface-sample");
        Dataset<Row> cifar = load(Build.tool("RINGFIRE_CIFAR10"), "test").where("id < 50");
        NetworkClassificationModel model = classifier().fit(cifar);
        double[] want = probabilities(model.transform(cifar));
        assertThatThrownBy(() -> load(sample.resolve("save_to_disk"), "")).hasMessageContaining("[test, train]");
        for (Dataset<Row> form : List.of(
                load(sample.resolve("save_to_disk"), "test"),
                parquet("file:" + sample.resolve("plain_text"), "test"))) {
            NetworkClassificationModel trained =
                    classifier().setFeaturesCol("img").fit(form);
            assertThat(trained.labels()).isEqualTo(model.labels());
            assertThat(probabilities(trained.transform(form.withColumn("id", expr("monotonically_increasing_id()")))))
                    .isEqualTo(want);
        }
    }

    /** The reader's own tests compare its values with the ones that Arrow publishes. */
    @Test
    @Tag("cifar")
    @Tag("long")
    void arrowsIntegrationFilesReachSparkUnchangedOrAreRefusedByName() throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(Build.tool("RINGFIRE_SHARED_DATA").resolve("arrow-testing"))) {
            files = all.filter(file -> file.toString().matches(".*\\.(stream|arrow_file)"))
                    .toList();
        }
        int read = 0;
        for (Path file : files) {
            List<Row> got;
            try {
                got = load(file, "").collectAsList();
            } catch (Exception e) {
                assertThat(e)
                        .as("%s", file)
                        .hasMessageFindingMatch(
                                "big-endian|column '.*' has the type|several columns named|more digits than its type");
                continue;
            }
            assertThat(plain(got)).as("%s", file).isEqualTo(plain(values(file)));
            read++;
        }
        assertThat(read).isGreaterThan(90);
    }

    private static List<Object> values(Path file) {
        Configuration conf = new Configuration();
        ArrowFiles listed = ArrowFiles.list(conf, new org.apache.hadoop.fs.Path(file.toUri()))
                .select(null);
        List<Object> values = new ArrayList<>();
        for (ArrowPart part : ArrowTable.open(conf, listed, Set.of()).parts(Long.MAX_VALUE)) {
            try (ArrowRows rows = part.open(conf)) {
                rows.forEachRemaining(values::add);
            }
        }
        return values;
    }

    /** Spark's values and the reader's in one form. */
    private static Object plain(Object value) {
        if (value instanceof Row row) {
            return plain(IntStream.range(0, row.length()).mapToObj(row::get).toList());
        }
        if (value instanceof scala.collection.Map<?, ?> map) {
            return plain(ScalaInterop.toList(map).stream()
                    .map(entry -> (scala.Tuple2<?, ?>) entry)
                    .map(entry -> new java.util.AbstractMap.SimpleEntry<>(entry._1(), entry._2()))
                    .toList());
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return plain(Arrays.asList(entry.getKey(), entry.getValue()));
        }
        if (value instanceof List<?> list) {
            Stream<Object> elements = list.stream().map(DataSourceTest::plain);
            return !list.isEmpty() && list.get(0) instanceof Map.Entry<?, ?>
                    ? elements.map(String::valueOf).sorted().toList()
                    : elements.toList();
        }
        if (value instanceof scala.collection.Iterable<?>) {
            return plain(ScalaInterop.toList(value));
        }
        return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
    }

    @Test
    @Tag("cluster")
    @Tag("long")
    void spark4ReadsPreparesAndScoresAlike() throws Exception {
        String classPath = String.join(
                File.pathSeparator,
                Build.JAR.toString(),
                Build.testClasses().toString(),
                Build.tool("RINGFIRE_SPARK4_HOME") + "/jars/*");
        List<Object> java =
                List.of("@" + Build.ROOT.resolve("bin/jvm.options"), "-XX:TieredStopAtLevel=1", "-cp", classPath);
        Path there = Files.createDirectory(scratch.resolve("there"));
        Command.Result result =
                Command.of(Build.JAVA, java, DataJourney.class.getName(), there).run();
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(Files.readAllLines(there.resolve("seen.txt")))
                .isEqualTo(DataJourney.run(spark, Files.createDirectory(scratch.resolve("here"))));

        Path out = scratch.resolve("scores.parquet");
        Command.Result scored = Command.of(
                        Build.JAVA,
                        java,
                        List.of("io.ringfire.internal.cli.Main", "predict", "--handle-invalid", "keep"),
                        List.of("--model", there.resolve("model"), "--data", there.resolve("table"), "--out", out))
                .run();
        assertThat(scored.json().has("accuracy")).isTrue();
        assertThat(ids(spark.read().parquet(out.toString()), "id"))
                .isEqualTo(LongStream.range(0, 30).boxed().toList());
    }

    private static Dataset<Row> parquet(String path, String split) {
        return ParquetFiles.read(
                spark,
                ArrowFiles.list(new Configuration(), new org.apache.hadoop.fs.Path(path))
                        .select(split));
    }
}
