package io.ringfire.internal.scoring;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.cluster.Device;
import io.ringfire.internal.cuda.Gpu;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.nn.Networks;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScoringBatchTest {
    private static final Gpu CARD = new Gpu(0, "GPU-1", "small", 75, 4L << 30);
    private static final Graph GRAPH = Experiment.graph(Networks.resnet18(), 10, 3, 224, 224);

    @ParameterizedTest(name = "{0} with ''{1}'' and {2} cards: {3} tasks of {4} rows")
    @CsvSource(delimiter = '|', textBlock = """
            local          | task.cpus=1                                       | 1 | 1  | 64
            local[16]      | task.cpus=1                                       | 1 | 16 | 4
            local[16]      | task.cpus=2                                       | 2 | 4  | 16
            yarn           | executor.cores=16 task.resource.gpu.amount=1      | 1 | 1  | 64
            yarn           | executor.cores=16 task.resource.gpu.amount=0.125  | 1 | 8  | 8
            yarn           | executor.cores=4 task.resource.gpu.amount=0.125   | 1 | 4  | 16
            spark://a:7077 | executor.cores=16                                 | 1 | 16 | 4
            """)
    void tasksThatShareACardDivideIt(String master, String settings, int cards, int tasks, int rows) {
        SparkConf conf = new SparkConf(false).setMaster(master);
        Stream.of(settings.split(" +"))
                .map(pair -> pair.split("=", 2))
                .forEach(pair -> conf.set("spark." + pair[0], pair[1]));
        List<String> nodes = List.of(GRAPH.trainedOutput());
        assertThat(ScoringBatch.rows(GRAPH, nodes, new Device(CARD, Precision.FP32), conf, cards))
                .isEqualTo(rows);
        long bytes = new Planner(new StateLayout(GRAPH, Precision.FP32, 4), Placement.alone(rows))
                .score(new StoredRows("rows", rows, StoredRows.none(GRAPH).inputTypes()), nodes)
                .bytes();
        assertThat(tasks * bytes).isLessThan(CARD.memoryBytes());
    }
}
