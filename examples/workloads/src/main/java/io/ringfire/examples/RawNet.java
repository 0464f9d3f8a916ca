package io.ringfire.examples;

import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Tells speakers apart from raw audio. --data has the columns audio, of 59,049 samples, and label. */
public final class RawNet {
    private RawNet() {}

    public static void main(String[] arguments) {
        try (Workload job = new Workload("RawNet", arguments)) {
            int samples = job.pick(59_049, 2187);
            Function<String, Dataset<Row>> rows = split -> job.data(split)
                    .orElseGet(() ->
                            Generated.voices(job.spark(), split, job.pick(12_224, 66), job.pick(6112, 3), samples));
            NetworkClassificationModel model = new NetworkClassifier()
                    .setNetwork(Networks.rawnet(samples, job.pick(128, 8)))
                    .setOptimizer(Optimizer.adam()
                            .withAmsgrad(true)
                            .withWeightDecay(1e-4)
                            .withGroup(ParameterGroup.batchNorms().withWeightDecay(0)))
                    .setLearningRate(1e-3)
                    .setSchedule(Schedule.inverseTime(1e4))
                    .setBatchSize(job.pick(50, 4) * job.workers())
                    .setDropLast(true)
                    .setMaxIter(job.pick(20, 12))
                    .setFeaturesCol("audio")
                    .setNumWorkers(job.workers())
                    .fit(rows.apply("train"));
            job.report(model, rows.apply("test"));
        }
    }
}
