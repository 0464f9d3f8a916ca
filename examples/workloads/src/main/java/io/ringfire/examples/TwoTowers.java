package io.ringfire.examples;

import static org.apache.spark.sql.functions.expr;

import io.ringfire.nn.Backbones;
import io.ringfire.nn.Block;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Networks.TowerHead;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import io.ringfire.spark.WeightFile;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Says whether a photo and a drawing show the same thing, and then finds each drawing's photo by its embedding. --data
 * has the columns id, photo, drawing and label. --head is LINEAR, on ResNet-18, or HIDDEN or DEEP, on ResNet-50; and
 * --weights=FILE.safetensors is that ResNet from torchvision, for both towers.
 */
public final class TwoTowers {
    private TwoTowers() {}

    public static void main(String[] arguments) {
        try (Workload job = new Workload("Two towers", arguments, "--head", "--weights")) {
            int side = job.pick(512, 32);
            Function<String, Dataset<Row>> rows =
                    split -> job.data(split).orElseGet(() -> Generated.pairs(job.spark(), split, 640, side));
            TowerHead head = TowerHead.valueOf(job.flag("--head").orElse("HIDDEN"));
            Block tower = job.pick(Backbones.resnet(head == TowerHead.LINEAR ? 18 : 50), Backbones.resnet(18, 4));
            NetworkClassifier classifier = new NetworkClassifier()
                    .setNetwork(Networks.twoTowers(tower, head))
                    .setOptimizer(Optimizer.adam())
                    .setLearningRate(1e-3)
                    .setSchedule(Schedule.milestonesInEpochs(0.1, 100, 200))
                    .setBatchSize(16)
                    .setMaxIter(job.pick(300, 8))
                    .setValidationIndicatorCol("held_out")
                    .setKeepBest(true)
                    .setInputShape(3, side, side)
                    .setScaling("imagenet")
                    .setNumWorkers(job.workers());
            job.flag("--weights")
                    .map(path -> WeightFile.at(path).skip("fc"))
                    .ifPresent(
                            file -> classifier.setInitialWeights(file.into("photo_tower"), file.into("drawing_tower")));

            NetworkClassificationModel model =
                    classifier.fit(rows.apply("train").withColumn("held_out", expr("id % 5 = 0")));
            System.out.println("Best epoch: " + model.bestEpoch());
            nearestPhotos(model, rows.apply("test").where("label = 1")).show(5);
            job.report(model, rows.apply("test"));
        }
    }

    /** Embeddings have length 1, so their product is the cosine between them. */
    private static Dataset<Row> nearestPhotos(NetworkClassificationModel model, Dataset<Row> pairs) {
        Function<String, Dataset<Row>> embedded = input -> model.forLayer(input + "_embedding", "vector")
                .transform(pairs.select("id", input))
                .select(
                        expr("id").as(input + "_id"),
                        org.apache
                                .spark
                                .ml
                                .functions
                                .vector_to_array(expr("vector"), "float64")
                                .as(input));
        return embedded.apply("drawing")
                .crossJoin(embedded.apply("photo"))
                .withColumn(
                        "cosine",
                        expr("aggregate(zip_with(drawing, photo, (a, b) -> a * b), 0d, (sum, term) -> sum + term)"))
                .groupBy("drawing_id")
                .agg(expr("max_by(photo_id, cosine) as nearest_photo"), expr("max(cosine) as cosine"));
    }
}
