package io.ringfire.system;

import static org.apache.spark.sql.functions.expr;

import io.ringfire.internal.data.source.Positions;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.Ringfire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;

/** Takes data through each kind of source, and tells what it saw, so that versions of Spark can be compared. */
public final class DataJourney {
    private DataJourney() {}

    public static void main(String[] args) throws IOException {
        SparkSession spark = Sessions.builder("local[2]").getOrCreate();
        try {
            Files.write(Path.of(args[0], "seen.txt"), run(spark, Path.of(args[0])));
        } finally {
            spark.stop();
        }
    }

    static List<String> run(SparkSession spark, Path scratch) throws IOException {
        Dataset<Row> cifar = load(spark, Samples.cifarFile(scratch.resolve("data.bin"), 30));
        Path images = Pictures.folder(scratch.resolve("images"), cifar, List.of("abcdefghij".split("", 10)));
        Ringfire.prepare(load(spark, images), scratch.resolve("folder").toString());
        SparkSession noStaging = spark.newSession();
        noStaging
                .conf()
                .set("spark.ringfire.stagingDir", scratch.resolve("data.bin").toString());
        NetworkClassifier classifier = new NetworkClassifier()
                .setNetwork(Samples.smooth())
                .setFeaturesCol("image")
                .setHandleInvalid("keep")
                .setLearningRate(0.001)
                .setMaxIter(1)
                .setDevice("cpu");
        NetworkClassificationModel model =
                classifier.fit(load(noStaging, scratch.resolve("folder"))).setDevice("cpu");
        model.write().save(scratch.resolve("model").toString());
        Dataset<Row> structs = load(spark, images).withColumn("image", expr("named_struct('bytes', image)"));
        structs.write().parquet(scratch.resolve("table").toString());

        List<String> seen = new ArrayList<>(List.of(model.labels()));
        seen.add(Arrays.toString(classifier.fit(structs).history("train_loss")));
        model.setPixelOrder("chw");
        for (Dataset<Row> rows : List.of(
                cifar,
                structs,
                Positions.byPartition(load(spark, scratch.resolve("folder/train-00000.arrow"))),
                Pictures.withFileIds(spark.read().format("image").load(images + "/*"), "image.origin"),
                Pictures.as(cifar, DataTypes.createArrayType(DataTypes.DoubleType), Pictures::numbers))) {
            seen.add(Arrays.toString(Pictures.probabilities(model.transform(rows))));
        }
        seen.add(
                model.transform(cifar.withColumn("image", expr("X'00'"))).head().getAs("error"));
        String shared = System.getenv("RINGFIRE_SHARED_DATA");
        for (String name : shared == null ? List.<String>of() : List.of("map", "nested", "primitive", "decimal32")) {
            Path file = Path.of(shared, "arrow-testing/cpp-21.0.0/generated_" + name + ".stream");
            seen.addAll(load(spark, file).toJSON().collectAsList().stream()
                    .map(row -> Integer.toString(row.hashCode()))
                    .toList());
        }
        return seen;
    }

    private static Dataset<Row> load(SparkSession spark, Path path) {
        return spark.read().format("ringfire").load(path.toString());
    }
}
