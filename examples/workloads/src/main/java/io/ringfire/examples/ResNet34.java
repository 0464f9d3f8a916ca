package io.ringfire.examples;

import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** ResNet-34 on 100 classes, with --data=FOLDER of train/CLASS/*.jpg and test/CLASS/*.jpg. It is meant for six GPUs. */
public final class ResNet34 {
    private ResNet34() {}

    public static void main(String[] arguments) {
        try (Workload job = new Workload("ResNet-34", arguments)) {
            int side = job.pick(256, 36);
            Function<String, Dataset<Row>> rows = split -> job.data(split)
                    .orElseGet(() -> Generated.images(job.spark(), split, job.pick(9000, 180), job.pick(100, 6), side));
            NetworkClassificationModel model = new NetworkClassifier()
                    .setNetwork(job.pick(Networks.resnet34(), Networks.resnet(34, 4)))
                    .setOptimizer(Optimizer.sgd().withMomentum(0.9))
                    .setLearningRate(job.pick(0.1, 0.02))
                    .setSchedule(job.pick(Schedule.constant(), Schedule.cosine()))
                    .setBatchSize(job.pick(900, 18))
                    .setMaxIter(job.pick(10, 12))
                    .setTopK(5)
                    .setFeaturesCol("image")
                    .setImageNetPreprocessing(side, job.pick(224, 32))
                    .setNumWorkers(job.workers())
                    .fit(rows.apply("train"));
            job.report(model, rows.apply("test"));
        }
    }
}
