package io.ringfire.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.cli.Main;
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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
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
        Manifest.builder(LAYOUT)
                .classNames(IntStream.range(0, 10).mapToObj(String::valueOf).toList())
                .split(Split.TRAIN, summaries)
                .write(conf, path);
    }

    /** The arguments of a command that streams from the folder in place. */
    private static String[] training(Path folder, String dataMemory, int batch, int epochs) throws IOException {
        Path network = Files.writeString(
                folder.resolveSibling("net.json"), Networks.mlp(4).toJson());
        return Stream.of(
                        "train",
                        "--data",
                        "slow:" + folder,
                        "--model",
                        network,
                        "--device",
                        "cpu",
                        "--learning-rate",
                        1e-4,
                        "--batch-size",
                        batch,
                        "--epochs",
                        epochs,
                        "--conf",
                        "spark.ringfire.dataMemory=" + dataMemory,
                        "--conf",
                        "spark.hadoop.fs.slow.impl=" + SlowFileSystem.class.getName())
                .map(String::valueOf)
                .toArray(String[]::new);
    }

    /** Runs a command, and then prints how often it opened a partition. */
    public static final class Counting {
        private Counting() {}

        public static void main(String[] arguments) {
            int status = Main.execute(arguments);
            System.out.println(SlowFileSystem.OPENS);
            System.exit(status);
        }
    }

    @Test
    void opensAreInProportionToTheFiles(@TempDir Path scratch) throws Exception {
        Path folder = scratch.resolve("folder");
        writeFolder(folder, 3000, 150);
        Command.Result result = Command.java(
                        List.of(Build.QUICK_START, ClassArchive.options()),
                        Counting.class,
                        List.of(training(folder, "2m", 128, 2)))
                .run();
        assertThat(result.json().asInt()).isBetween(150, 3 * 150);
        assertThat(result.err()).contains("so they are streamed");
    }

    /** Takes an empty folder. It times whole commands, and the first round warms the JVM. */
    public static void main(String[] arguments) throws IOException {
        int rows = 128_000;
        int epochs = 3;
        List<Integer> counts = List.of(64, 640);
        counts.forEach(files -> writeFolder(Path.of(arguments[0], "files" + files), rows, files));
        SlowFileSystem.delayMillis = 20;
        for (int round = 0; round < 2; round++) {
            for (int files : counts) {
                SlowFileSystem.OPENS.set(0);
                long begin = System.nanoTime();
                if (Main.execute(training(Path.of(arguments[0], "files" + files), "128m", 256, epochs)) != 0) {
                    System.exit(1);
                }
                double seconds = (System.nanoTime() - begin) / 1e9;
                System.out.printf(
                        "{\"round\": %d, \"files\": %d, \"opens\": %s, \"rows_per_s\": %.0f}%n",
                        round, files, SlowFileSystem.OPENS, epochs * rows / seconds);
            }
        }
        System.exit(0);
    }
}
