package io.ringfire.system;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertSmoothRunsAgree;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Shape;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fine-tunes a small random BERT on a card. Its head is wide enough for attention to run as one step in bf16. */
@Tag("gpu")
class GpuPretrainedTest {
    private static final int WIDTH = 16;
    private static final int POSITIONS = 48;
    private static final List<String> WORDS =
            List.of("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "my", "card", "came", "broke");

    @TempDir
    static Path checkpoint;

    private static SparkSession spark;
    private static Dataset<Row> rows;

    @BeforeAll
    static void start() throws IOException {
        Files.write(checkpoint.resolve("vocab.txt"), WORDS);
        Files.writeString(checkpoint.resolve("config.json"), """
                {"model_type": "bert", "vocab_size": %d, "max_position_embeddings": %d, "hidden_size": %d,
                 "intermediate_size": %3$d, "num_hidden_layers": 1, "num_attention_heads": 1}
                """.formatted(WORDS.size(), POSITIONS, WIDTH));
        Files.write(checkpoint.resolve("model.safetensors"), Safetensors.toBytes(randomBert()));
        spark = Sessions.builder("local[2]").getOrCreate();
        rows = spark.range(24)
                .selectExpr(
                        "int(id) as id",
                        "concat('my ', repeat(if(id % 2 = 0, 'came ', 'broke '), 1 + id), 'card') as text",
                        "id % 2 as label");
    }

    @AfterAll
    static void stop() {
        spark.stop();
    }

    private static Weights randomBert() {
        Random random = new Random(0);
        Map<String, TensorData> tensors = new TreeMap<>();
        BiConsumer<String, Shape> add = (name, shape) -> {
            double[] values = random.doubles(shape.elements(), -0.3, 0.3).toArray();
            double mean = name.endsWith("LayerNorm.weight") ? 1 : 0;
            tensors.put(name, TensorData.of(DataType.F32, shape, i -> mean + values[i]));
        };
        add.accept("embeddings.word_embeddings.weight", Shape.of(WORDS.size(), WIDTH));
        add.accept("embeddings.position_embeddings.weight", Shape.of(POSITIONS, WIDTH));
        add.accept("embeddings.token_type_embeddings.weight", Shape.of(2, WIDTH));
        for (String layer : List.of(
                "embeddings.LayerNorm",
                "encoder.layer.0.attention.self.query",
                "encoder.layer.0.attention.self.key",
                "encoder.layer.0.attention.self.value",
                "encoder.layer.0.attention.output.dense",
                "encoder.layer.0.attention.output.LayerNorm",
                "encoder.layer.0.intermediate.dense",
                "encoder.layer.0.output.dense",
                "encoder.layer.0.output.LayerNorm",
                "pooler.dense")) {
            add.accept(layer + ".weight", layer.endsWith("LayerNorm") ? Shape.of(WIDTH) : Shape.of(WIDTH, WIDTH));
            add.accept(layer + ".bias", Shape.of(WIDTH));
        }
        return new Weights(tensors);
    }

    private static NetworkClassifier classifier(String device) {
        return new NetworkClassifier()
                .setPretrained(checkpoint.toString())
                .setSchedule(Schedule.constant())
                .setBatchSize(8)
                .setDevice(device);
    }

    private static NetworkClassificationModel threeSteps(String device, int loraRank, double rate) {
        return classifier(device)
                .setLoraRank(loraRank)
                .setOptimizer(Optimizer.sgd())
                .setLearningRate(rate)
                .setMaxIter(1)
                .setPrecision("fp32")
                .fit(rows);
    }

    private static double[] logits(NetworkClassificationModel model, String device) {
        return Arrays.stream(Transformers.values(model.setDevice(device).setPrecision("fp32"), rows, "rawPrediction"))
                .flatMapToDouble(Arrays::stream)
                .toArray();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aFitAndItsScoresAgreeWithTheCpu(int loraRank, @TempDir Path scratch) throws IOException {
        NetworkClassificationModel model = threeSteps("cuda", loraRank, 0.5);
        assertSmoothRunsAgree(
                Samples.weights(threeSteps("cpu", loraRank, 1e-12), scratch),
                Samples.weights(model, scratch),
                Samples.weights(threeSteps("cpu", loraRank, 0.5), scratch));
        assertAgrees("logits", logits(model, "cuda"), logits(model, "cpu"), 1e-5);
    }

    @Test
    void aFitInTheCardsDefaultPrecisionLearns() {
        NetworkClassificationModel model = classifier("cuda")
                .setOptimizer(Optimizer.adamW())
                .setLearningRate(0.01)
                .setMaxIter(10)
                .fit(rows);
        assertThat(model.transform(rows).filter("prediction = label").count()).isEqualTo(rows.count());
    }
}
