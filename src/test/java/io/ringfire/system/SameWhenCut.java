package io.ringfire.system;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertAllAgree;
import static io.ringfire.internal.testing.Agreement.change;
import static io.ringfire.internal.testing.Agreement.statistics;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Backbones;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * One fp32 step of a network with dropout, cut and uncut, through the public API. With plain SGD the weights' change is
 * the gradient.
 *
 * @param width the share of their usual channels that the networks have
 */
record SameWhenCut(SparkSession spark, String device, double width, Path scratch) {
    private static final int BATCH = 32;
    private static final int SIDE = 64;

    void assertMobileNetAgrees() throws IOException {
        Supplier<NetworkClassifier> whole =
                () -> classifier(Networks.mobilenetV2(width)).setFeaturesCol("photo");
        NetworkClassificationModel want = fit(whole.get());
        assertAgree(fit(whole.get().setNumStages(2)), want, 0.1);
        assertAgree(fit(whole.get().setNumStages(2).setNumWorkers(4)), want, 0.1);
        assertAgree(
                fit(whole.get().setNormGroupSize(8).setNumStages(2).setMicroBatches(4)),
                fit(whole.get().setNormGroupSize(8)),
                0.1);
    }

    void assertTwoTowersAgree() throws IOException {
        Network network = Networks.twoTowers(Backbones.resnet(18, (int) (64 * width)), Networks.TowerHead.DEEP);
        assertAgree(fit(classifier(network).setNumStages(3)), fit(classifier(network)), 0.03);
    }

    private NetworkClassifier classifier(Network network) {
        return new NetworkClassifier()
                .setNetwork(network)
                .setOptimizer(Optimizer.sgd())
                .setLearningRate(1)
                .setInputShape(3, SIDE, SIDE)
                .setBatchSize(BATCH)
                .setMaxIter(1)
                .setDevice(device)
                .setPrecision("fp32");
    }

    private NetworkClassificationModel fit(NetworkClassifier classifier) {
        Random random = new Random(1);

        List<Row> rows = new ArrayList<>();
        for (int i = 0; i < BATCH; i++) {
            byte[][] images = new byte[2][3 * SIDE * SIDE];
            Arrays.stream(images).forEach(random::nextBytes);
            rows.add(RowFactory.create(images[0], images[1], i % 4));
        }
        return classifier.fit(
                spark.createDataFrame(rows, StructType.fromDDL("photo binary, drawing binary, label int")));
    }

    private void assertAgree(NetworkClassificationModel got, NetworkClassificationModel want, double gradients)
            throws IOException {
        Weights start = Weights.fresh(Internals.graph(want.network()), 0);
        Weights gotWeights = Samples.weights(got, scratch);
        Weights wantWeights = Samples.weights(want, scratch);
        assertAgrees("loss", got.history("train_loss"), want.history("train_loss"), 2e-5);
        assertAllAgree("statistics", gotWeights, statistics(wantWeights), 1e-5);
        assertAllAgree("gradients", change(start, gotWeights), change(start, wantWeights), gradients);
    }
}
