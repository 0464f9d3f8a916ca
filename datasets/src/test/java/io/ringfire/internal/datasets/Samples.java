package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Rows and helpers that the tests share. Its main method made the committed version 1 folder. */
public final class Samples {
    public static final Configuration CONF = new Configuration();
    static final String AWKWARD_NAME = "données 100% à lire";
    static final List<String> CLASSES = List.of("cat", "dog", "éléphant");
    static final RowLayout MIXED = RowLayout.of(
            Column.feature("image", ElementType.UINT8, 2, 3, 3),
            Column.feature("signal", ElementType.FLOAT32, 3),
            Column.feature("count", ElementType.INT32),
            Column.label("label", ElementType.INT32));

    private Samples() {}

    public static void main(String[] args) {
        Path folder = new Path(args[0]);
        Manifest.builder(MIXED)
                .classNames(CLASSES)
                .split(Split.TRAIN, writeSplit(folder, Split.TRAIN, MIXED, mixedRows(1, 12), 2, 200))
                .split(Split.TEST, writeSplit(folder, Split.TEST, MIXED, mixedRows(2, 3), 1, 200))
                .write(CONF, folder);
    }

    /** Row 5 holds a NaN and an infinity. The committed folder depends on these values. */
    static List<PackedRow> mixedRows(long seed, int count) {
        Random random = new Random(seed);
        List<PackedRow> rows = new ArrayList<>();
        for (int id = 0; id < count; id++) {
            byte[] image = new byte[18];
            random.nextBytes(image);
            byte[] bytes = new byte[MIXED.width()];
            ByteBuffer content = RowLayout.view(bytes).put(image);
            content.putFloat(id == 5 ? Float.NaN : random.nextFloat() - 0.5f);
            content.putFloat(id == 5 ? Float.NEGATIVE_INFINITY : 1e6f + random.nextFloat());
            content.putFloat(Math.scalb(random.nextFloat() - 0.5f, random.nextInt(270) - 145));
            content.putInt(random.nextInt()).putInt(id % 3);
            rows.add(new PackedRow(id, bytes));
        }
        return rows;
    }

    static List<PartitionSummary> writeSplit(
            Path folder, String split, RowLayout layout, List<PackedRow> rows, int partitions, int batchBytes) {
        List<PartitionSummary> summaries = new ArrayList<>();
        for (int i = 0; i < partitions; i++) {
            int index = i;
            try (PartitionWriter writer = new PartitionWriter(
                    CONF, new Path(folder, RingfireFolder.partitionName(split, i)), layout, batchBytes)) {
                rows.stream()
                        .filter(row -> RowHash.partitionOf(row.hash(), partitions) == index)
                        .sorted()
                        .forEach(row -> writer.append(row.id(), row.content()));
                summaries.add(viaSerialization(writer.finish(), PartitionSummary.class));
            }
        }
        return summaries;
    }

    static RingfireFolder write(Path folder, RowLayout layout, List<PackedRow> rows, int partitions, int batchBytes) {
        Manifest.builder(layout)
                .split(Split.TRAIN, writeSplit(folder, Split.TRAIN, layout, rows, partitions, batchBytes))
                .write(CONF, folder);
        return RingfireFolder.open(CONF, folder);
    }

    static List<PackedRow> readAll(RingfireFolder folder, String split) {
        List<PackedRow> rows = new ArrayList<>();
        for (Partition partition : folder.manifest().split(split).partitions()) {
            try (PartitionRows iterator =
                    PartitionRows.open(CONF, folder.path(), folder.manifest().layout(), partition)) {
                iterator.forEachRemaining(rows::add);
            }
        }
        return rows;
    }

    static List<PackedRow> sorted(List<PackedRow> rows) {
        return rows.stream().sorted().toList();
    }

    static int labelOfImage(PackedRow row) {
        return ByteBuffer.wrap(row.content()).order(ByteOrder.LITTLE_ENDIAN).getInt(Cifar.LAYOUT.offset("label"));
    }

    public static Path hadoop(java.nio.file.Path path) {
        return new Path(path.toString());
    }

    /** A folder whose name has spaces, and accents where the JVM's locale can spell them. */
    public static java.nio.file.Path awkward(java.nio.file.Path parent) throws IOException {
        boolean accents = "UTF-8".equals(System.getProperty("sun.jnu.encoding"));
        return Files.createDirectories(parent.resolve(accents ? AWKWARD_NAME : "data 100% to read"));
    }

    public static String environment(String variable) {
        String value = System.getenv(variable);
        assumeTrue(value != null, variable + " is not set");
        return value;
    }

    /** Runs one of the scripts in src/test/python on a folder. */
    public static void python(String script, java.nio.file.Path folder) throws IOException, InterruptedException {
        String file = System.getProperty("ringfire.root") + "/datasets/src/test/python/" + script;
        Process process = new ProcessBuilder(environment("RINGFIRE_PYTHON"), file, folder.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }

    public static void assertRefused(org.assertj.core.api.ThrowableAssert.ThrowingCallable call, String... parts) {
        assertThatThrownBy(call)
                .isInstanceOf(DataException.class)
                .hasMessageContainingAll(parts)
                .hasMessageNotContaining("\n");
    }

    public static <T> T viaSerialization(T value, Class<T> type) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeObject(value);
            }
            try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray()))) {
                return type.cast(in.readObject());
            }
        } catch (IOException | ClassNotFoundException e) {
            throw new AssertionError(e);
        }
    }
}
