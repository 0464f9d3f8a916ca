package io.ringfire.internal.scoring;

import io.ringfire.internal.compat.SharedWeights;
import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.TrainedModel;
import java.io.Serializable;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;

/** A model prepared for tasks. Each executor fetches its weights once. */
public record SharedModel(String id, String appId, ModelSpec spec, SharedWeights weights) implements Serializable {
    public static SharedModel of(SparkSession spark, TrainedModel model) {
        return new SharedModel(
                UUID.randomUUID().toString(),
                spark.sparkContext().applicationId(),
                model.spec(),
                new SharedWeights(spark.sparkContext(), model.weights()));
    }

    TrainedModel open() {
        return new TrainedModel(spec, weights.open(() -> {}));
    }
}
