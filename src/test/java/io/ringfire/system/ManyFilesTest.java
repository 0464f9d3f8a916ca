package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.datasets.Column;
import io.ringfire.internal.datasets.ElementType;
import io.ringfire.internal.datasets.Manifest;
import io.ringfire.internal.datasets.PackedRow;
import io.ringfire.internal.datasets.PartitionSummary;
import io.ringfire.internal.datasets.PartitionWriter;
import io.ringfire.internal.datasets.RingfireFolder;
import io.ringfire.internal.datasets.RowHash;
import io.ringfire.internal.datasets.RowLayout;
import io.ringfire.internal.datasets.Split;
import io.ringfire.nn.Networks;
import io.ringfire.spark.NetworkClassificationModel;
import io.ringfire.spark.NetworkClassifier;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Streaming from a folder of many files. Its main method is the benchmark that {@code bench/many-files} runs. */
class ManyFilesTest {
    private static final RowLayout LAYOUT = RowLayout.of(
            Column.feature("image", ElementType.UINT8, 3, 32, 32), Column.label("label", ElementType.INT32));

    private static void writeFolder(Path folder, int rows, int files) {
        Random random = new Random(1);
        Map<Integer, List<PackedRow>> partitions = IntStream.range(0, rows)
                .mapToObj(id -> {
                    byte[] content = new byte[LAYOUT.width()];
                    random.nextBytes(content);
                    RowLayout.view(content).putInt(LAYOUT.offset("label"), id % 10);
                    return new PackedRow(id, content);
                })
                .sorted()
                .collect(Collectors.groupingBy(
                        row -> RowHash.partitionOf(row.hash(), files), TreeMap::new, Collectors.toList()));
        Configuration conf = new Configuration();
        org.apache.hadoop.fs.Path path = new org.apache.hadoop.fs.Path(folder.toString());
        List<PartitionSummary> summaries = new ArrayList<>();
        partitions.forEach((index, part) -> {
            try (PartitionWriter writer = new PartitionWriter(
                    conf, path.suffix("/" + RingfireFolder.partitionName(Split.TRAIN, index)), LAYOUT)) {
                part.forEach(row -> writer.append(row.id(), row.content()));
                summaries.add(writer.finish());
            }
        });
        Manifest.builder(LAYOUT).split(Split.TRAIN, summaries).write(conf, path);
    }

    private static SparkSession session(String dataMemory) {
        return Sessions.builder("local[1]")
                .config("spark.hadoop.fs.slow.impl", SlowFileSystem.class.getName())
                .config("spark.ringfire.dataMemory", dataMemory)
                .getOrCreate();
    }

    private static NetworkClassificationModel fit(SparkSession spark, Path folder, int batch, int epochs) {
        SlowFileSystem.OPENS.set(0);
        return new NetworkClassifier()
                .setNetwork(Networks.mlp(4))
                .setFeaturesCol("image")
                .setDevice("cpu")
                .setLearningRate(1e-4)
                .setBatchSize(batch)
                .setMaxIter(epochs)
                .fit(spark.read().format("ringfire").load("slow:" + folder));
    }

    @Test
    void opensAreInProportionToTheFiles(@TempDir Path folder) throws IOException {
        writeFolder(folder, 3000, 150);
        try (SparkSession spark = session("2m")) {
            Log log = Log.fromNow();
            fit(spark, folder, 128, 2);
            assertThat(log.text()).contains("so they are streamed");
            assertThat(SlowFileSystem.OPENS.get()).isBetween(150, 3 * 150);
        }
    }

    /** Takes an empty folder. The first round warms the JVM. */
    public static void main(String[] arguments) {
        int rows = 128_000;
        int epochs = 2;
        List<Integer> counts = List.of(64, 640);
        counts.forEach(files -> writeFolder(Path.of(arguments[0], "files" + files), rows, files));
        SlowFileSystem.delayMillis = 20;
        try (SparkSession spark = session("128m")) {
            for (int round = 0; round < 3; round++) {
                for (int files : counts) {
                    double seconds = DoubleStream.of(fit(spark, Path.of(arguments[0], "files" + files), 256, epochs)
                                    .history("seconds"))
                            .sum();
                    System.out.printf(
                            "{\"round\": %d, \"files\": %d, \"opens\": %d, \"rows_per_s\": %.0f}%n",
                            round, files, SlowFileSystem.OPENS.get(), epochs * rows / seconds);
                }
            }
        }
    }
}
