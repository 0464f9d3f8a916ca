package io.ringfire.system;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertAllAgree;
import static io.ringfire.internal.testing.Agreement.change;
import static io.ringfire.internal.testing.Agreement.statistics;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Schedule;
import io.ringfire.spark.NetworkClassificationModel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The first promise, through the public API, on any session and device. */
record SameMathematics(SparkSession spark, String device, Path scratch) {
    /** 73 training rows at a batch of 17, which neither 2 nor 3 divides: five steps, the last of five rows. */
    private NetworkClassificationModel fit(int workers, UnaryOperator<Dataset<Row>> rearrange) {
        return Samples.classifier()
                .setSchedule(Schedule.constant())
                .setMaxIter(1)
                .setValidationIndicatorCol("held_out")
                .setDevice(device)
                .setPrecision("fp32")
                .setNumWorkers(workers)
                .fit(rearrange.apply(Samples.images(spark, 91)));
    }

    void assertWorkerCountsAgree(int... counts) throws IOException {
        NetworkClassificationModel one = fit(1, UnaryOperator.identity());
        for (int workers : counts) {
            NetworkClassificationModel many = fit(workers, UnaryOperator.identity());
            assertAgree(many, one, scratch);
            assertAgrees("validation loss", many.history("validation_loss"), one.history("validation_loss"), 2e-5);
        }
    }

    /** The limits for a few steps of a smooth network, from the weights of seed 0. */
    static void assertAgree(NetworkClassificationModel got, NetworkClassificationModel want, Path scratch)
            throws IOException {
        Weights start = Weights.fresh(Internals.graph(want.network()), 0);
        Weights gotWeights = Samples.weights(got, scratch);
        Weights wantWeights = Samples.weights(want, scratch);
        assertAllAgree("weight change", change(start, gotWeights), change(start, wantWeights), 1e-3);
        assertAllAgree("statistics", gotWeights, statistics(wantWeights), 1e-5);
        assertAgrees("loss", got.history("train_loss"), want.history("train_loss"), 2e-5);
    }

    void assertOrderAndPartitioningChangeNoBit(int workers) throws IOException {
        Weights want = Samples.weights(fit(workers, UnaryOperator.identity()), scratch);
        List<UnaryOperator<Dataset<Row>>> arrangements =
                List.of(UnaryOperator.identity(), frame -> frame.repartition(7), frame -> frame.orderBy("label"));
        for (UnaryOperator<Dataset<Row>> arrangement : arrangements) {
            assertThat(Samples.weights(fit(workers, arrangement), scratch)).isEqualTo(want);
        }
    }
}
