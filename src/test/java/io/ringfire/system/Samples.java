package io.ringfire.system;

import static io.ringfire.nn.Layers.avgPool2d;
import static io.ringfire.nn.Layers.batchNorm;
import static io.ringfire.nn.Layers.conv2d;
import static io.ringfire.nn.Layers.flatten;
import static io.ringfire.nn.Layers.gelu;
import static io.ringfire.nn.Layers.linearToClasses;
import static io.ringfire.nn.Layers.sequential;

import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Augmentation;
import io.ringfire.nn.Block;
import io.ringfire.nn.Network;
import io.ringfire.nn.Recipe;
import io.ringfire.nn.Tensor;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.provider.Arguments;

/** Small data and networks that train in a moment. */
final class Samples {
    static final int CLASSES = 3;
    static final int SIDE = 10;

    private Samples() {}

    /** Columns id, image (3 x 10 x 10 bytes), label and held_out (every fifth row). A class brightens its own channel. */
    static Dataset<Row> images(SparkSession spark, int count) {
        Random random = new Random(1);
        List<Row> rows = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int label = random.nextInt(CLASSES);
            byte[] image = new byte[CLASSES * SIDE * SIDE];
            for (int at = 0; at < image.length; at++) {
                image[at] = (byte) (random.nextInt(200) + (at / (SIDE * SIDE) == label ? 40 : 0));
            }
            rows.add(RowFactory.create(5000L + i, image, label, i % 5 == 4));
        }
        return spark.createDataFrame(rows, StructType.fromDDL("id long, image binary, label int, held_out boolean"));
    }

    /** Batch norm, GELU and average pooling, on which fp32 runs stay close. */
    static Network smooth() {
        Block unit = sequential(conv2d(6, 3).padding(1).bias(false), batchNorm(), gelu());
        return Network.of(
                Tensor.input("image").apply("", sequential(unit, avgPool2d(2), unit, flatten(), linearToClasses())));
    }

    /** For {@link #images}, with augmentation, on the CPU. */
    static NetworkClassifier classifier() {
        return new NetworkClassifier()
                .setNetwork(smooth())
                .setRecipe(Recipe.oneCycle())
                .setAugmentation(Augmentation.none().withCrop(2).withFlip(true).withCutout(3))
                .setFeaturesCol("image")
                .setInputShape(CLASSES, SIDE, SIDE)
                .setLearningRate(0.05)
                .setBatchSize(17)
                .setMaxIter(2)
                .setDevice("cpu");
    }

    /** A CIFAR-10 binary file of noise, in which each record's label is its position modulo 10. */
    static Path cifarFile(Path file, int records) throws IOException {
        byte[] bytes = new byte[records * 3073];
        new Random(records).nextBytes(bytes);
        for (int i = 0; i < records; i++) {
            bytes[i * 3073] = (byte) (i % 10);
        }
        return Files.write(file, bytes);
    }

    /** A model's weights, by way of the file that a user would get. */
    static Weights weights(NetworkClassificationModel model, Path scratch) throws IOException {
        Path folder = scratch.resolve(UUID.randomUUID().toString());
        model.write().save(folder.toString());
        return weights(folder);
    }

    static Weights weights(Path modelFolder) throws IOException {
        return Safetensors.fromBytes(Files.readAllBytes(modelFolder.resolve("model.safetensors")));
    }

    /** Changes to the compact JSON of {@code Networks.mlp(4)}, each with what its refusal must say. */
    static Stream<Arguments> brokenNetworks() {
        return Stream.of(
                Arguments.of("\"op\":\"flatten\"", "\"op\":\"flaten\"", "layer 'flatten' has the unknown op"),
                Arguments.of(
                        "\"inputs\":[\"flatten\"]",
                        "\"inputs\":[\"head\"]",
                        "layer 'hidden.0' reads 'head', which depends on it"),
                Arguments.of("\"version\":1", "\"version\":3", "has format version 3"));
    }
}
