package io.ringfire.examples;

import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** torchvision's MobileNetV2 from scratch, cut in two after features.4, with --data=FOLDER of CIFAR-10. */
public final class MobileNet {
    private MobileNet() {}

    public static void main(String[] arguments) {
        try (Workload job = new Workload("MobileNetV2", arguments)) {
            Function<String, Dataset<Row>> rows = split -> job.data(split)
                    .orElseGet(() -> Generated.images(job.spark(), split, job.pick(10_000, 192), job.pick(10, 3), 32));
            NetworkClassificationModel model = new NetworkClassifier()
                    .setNetwork(Networks.mobilenetV2(job.pick(1.0, 0.1)))
                    .setOptimizer(Optimizer.sgd().withWeightDecay(1e-4))
                    .setLearningRate(job.pick(0.1, 0.02))
                    .setScaling("symmetric")
                    .setBatchSize(job.pick(512, 16))
                    .setMaxIter(job.pick(10, 12))
                    .setFeaturesCol("image")
                    .setInputShape(3, 32, 32)
                    .setNumStages(2)
                    .setNumWorkers(job.workers())
                    .fit(rows.apply("train"));
            job.report(model, rows.apply("test"));
        }
    }
}
