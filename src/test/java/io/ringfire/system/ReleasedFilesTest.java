package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.ringfire.internal.testing.Agreement;
import io.ringfire.nn.Network;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.Ringfire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files that commit c48a16a wrote, with the results that it gave for them. They are never made again. */
class ReleasedFilesTest {
    private static final Path RELEASED = Build.resource("released/c48a16a");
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

    /** No flag gives a setting, so the run resumes only if the command line's defaults are those of the release. */
    @Test
    void aRunResumesOnItsFolderAndEndsAsTheReleasesWholeRunDid() throws Exception {
        Path run = scratch.resolve("run");
        FileUtils.copyDirectory(RELEASED.resolve("run").toFile(), run.toFile());
        Command.Result result = Command.ringfire(
                        "train",
                        "--data",
                        RELEASED.resolve("folder"),
                        "--model",
                        RELEASED.resolve("network.json"),
                        "--device",
                        "cpu",
                        "--out",
                        run,
                        "--resume",
                        "--epochs",
                        3)
                .run();
        assertThat(result.err()).contains("Resuming after step 2");
        assertThat(result.json().get("train_loss").asDouble()).isCloseTo(1.1052798203, within(2e-5));
        assertThat(run.resolve("checkpoints/run.json"))
                .hasSameBinaryContentAs(RELEASED.resolve("run/checkpoints/run.json"));
        // Version 2 adds each input's origin, and nothing else.
        assertThat(Files.readString(run.resolve("model.json"))
                        .replaceFirst(",\\s*\"origin\": \\{[^}]*}", "")
                        .replaceFirst("\"version\": 2", "\"version\": 1"))
                .isEqualTo(Files.readString(RELEASED.resolve("run/model.json")));
    }

    @Test
    void aModelScoresItsFolder() {
        Row row = NetworkClassificationModel.load(RELEASED.resolve("run").toString())
                .setFeaturesCol("image")
                .setDevice("cpu")
                .transform(spark.read()
                        .format("ringfire")
                        .load(RELEASED.resolve("folder").toString()))
                .where("id = 0")
                .first();
        assertThat(row.<String>getAs("predictedLabel")).isEqualTo("red");
        assertThat(row.<Vector>getAs("probability").toArray())
                .containsExactly(new double[] {0.3566154, 0.27646205, 0.36692256}, within(1e-6));
    }

    @Test
    void aNetworkAndAFolderAreStillWrittenAsTheyWere() throws IOException {
        String network = Files.readString(RELEASED.resolve("network.json"));
        assertThat(Network.fromJson(network).toJson()).isEqualTo(network);

        Dataset<Row> images = spark.range(0, 70, 1, 1)
                .selectExpr(
                        "unhex(sha2(string(id), 384)) as image", "array('red', 'grün', 'blue')[int(id % 3)] as label");
        Ringfire.prepare(images, scratch.toString(), new NetworkClassifier().setInputShape(3, 4, 4));
        assertThat(scratch.resolve("_ringfire.json")).hasSameBinaryContentAs(RELEASED.resolve("folder/_ringfire.json"));
    }

    @Test
    void aFittedPipelineScoresAndAnUnfittedOneTrainsAsTheyDid() {
        Dataset<Row> table = spark.range(0, 40, 1, 1)
                .selectExpr("sin(id) as a", "cos(3 * id) as b", "if(sin(id) > 0, 'süß', 'sour') as label");
        for (PipelineModel model : List.of(
                PipelineModel.load(RELEASED.resolve("pipeline-model").toString()),
                Pipeline.load(RELEASED.resolve("pipeline").toString()).fit(table))) {
            ((NetworkClassificationModel) model.stages()[1]).setDevice("cpu");
            Vector logits = model.transform(table).where("a > 0.9").first().getAs("rawPrediction");
            Agreement.assertAgrees("logits", logits.toArray(), new double[] {-0.8319881558, 1.0878950357}, 1e-5);
        }
    }

    @Test
    void aSavedStageKeepsTheDefaultsThatItWasSavedWith() throws IOException {
        Path saved = scratch.resolve("stage");
        new NetworkClassifier().save(saved.toString());
        Path metadata = saved.resolve("metadata/part-00000");
        assertThat(metadata).content().contains("\"paramMap\":{}", "\"seed\":0", "\"recipe\":\"plain\"");
        // As if that release's default had been another.
        Files.writeString(metadata, Files.readString(metadata).replace("\"seed\":0", "\"seed\":7"));
        NetworkClassifier loaded = NetworkClassifier.load(saved.toString());
        assertThat(loaded.getSeed()).isEqualTo(7);
        assertThat(loaded.isSet(loaded.seed())).isFalse();
    }
}
