package io.ringfire.internal.training;

import io.ringfire.internal.common.Json;
import io.ringfire.internal.compat.SharedWeights;
import io.ringfire.internal.train.run.Progress;
import io.ringfire.internal.train.run.Snapshot;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.SparkContext;

/** The state from which the ranks of one attempt start. {@code progress} is JSON. */
record SharedSnapshot(SharedWeights weights, SharedWeights optimizer, SharedWeights best, String progress)
        implements Serializable, AutoCloseable {
    static SharedSnapshot of(SparkContext context, Snapshot snapshot) {
        return new SharedSnapshot(
                new SharedWeights(context, snapshot.weights()),
                new SharedWeights(context, snapshot.optimizer()),
                new SharedWeights(context, snapshot.best()),
                Json.write(snapshot.progress()));
    }

    Snapshot open(Runnable onProgress) {
        return new Snapshot(
                weights.open(onProgress),
                optimizer.open(onProgress),
                best.open(onProgress),
                Json.readMeasured(Json.parse(progress, "the progress"), Progress.class, "the progress"));
    }

    @Override
    public void close() {
        List.of(weights, optimizer, best).forEach(SharedWeights::release);
    }
}
