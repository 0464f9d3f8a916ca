package io.ringfire.internal.scoring;

import io.ringfire.internal.model.ModelSpec;
import io.ringfire.internal.model.TrainedModel;
import io.ringfire.internal.weights.Safetensors;
import java.io.Serializable;
import java.util.UUID;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;

/** A model prepared for tasks. Its weights are broadcast, so each executor fetches them once. */
public record SharedModel(String id, String appId, ModelSpec spec, Broadcast<byte[]> weights) implements Serializable {
    public static SharedModel of(SparkSession spark, TrainedModel model) {
        JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
        return new SharedModel(
                UUID.randomUUID().toString(),
                spark.sparkContext().applicationId(),
                model.spec(),
                context.broadcast(Safetensors.toBytes(model.weights())));
    }

    TrainedModel load() {
        return new TrainedModel(spec, Safetensors.fromBytes(weights.value()));
    }
}
