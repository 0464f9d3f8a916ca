package io.ringfire.examples;

import io.ringfire.nn.Networks;
import io.ringfire.nn.Recipe;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * PyTorch's CIFAR-10 tutorial, with --data=FOLDER of CIFAR-10. The batch of 4 is shared among the workers, so their
 * number changes neither the mathematics nor the balance of their memory.
 */
public final class LeNet {
    private LeNet() {}

    public static void main(String[] arguments) {
        try (Workload job = new Workload("LeNet", arguments)) {
            Function<String, Dataset<Row>> rows = split -> job.data(split)
                    .orElseGet(() -> Generated.images(job.spark(), split, job.pick(10_000, 3000), 10, 32));
            NetworkClassificationModel model = new NetworkClassifier()
                    .setNetwork(Networks.lenet())
                    .setRecipe(Recipe.plain())
                    .setBatchSize(4)
                    .setLearningRate(0.001)
                    .setMaxIter(2)
                    .setFeaturesCol("image")
                    .setInputShape(3, 32, 32)
                    .setNumWorkers(job.workers())
                    .fit(rows.apply("train"));
            job.report(model, rows.apply("test"));
        }
    }
}
