package io.ringfire.internal.datasets;

import static io.ringfire.internal.datasets.Samples.CONF;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CifarTest {
    private Path root;

    @BeforeEach
    void makeFolder(@TempDir Path temp) throws IOException {
        root = Samples.awkward(temp);
    }

    /** Record i has random pixels, the label 7i modulo the classes and, in CIFAR-100, the coarse label i modulo 20. */
    static byte[] records(CifarKind kind, int count) {
        byte[] bytes = new byte[count * kind.recordBytes()];
        new Random(count).nextBytes(bytes);
        for (int i = 0; i < count; i++) {
            bytes[i * kind.recordBytes()] = (byte) (i % 20);
            bytes[i * kind.recordBytes() + kind.labelBytes() - 1] =
                    (byte) (7 * i % kind.standardNames().size());
        }
        return bytes;
    }

    private Path officialFolder(CifarKind kind) throws IOException {
        Path folder = Files.createDirectory(root.resolve(kind.folder()));
        int count = 3;
        for (String batch : kind.batches()) {
            Files.write(folder.resolve(batch), records(kind, count++));
        }
        return folder;
    }

    private static ChunkedData open(Path path) {
        return Cifar.open(CONF, Samples.hadoop(path));
    }

    private ChunkedData open(String name, byte[] bytes) throws IOException {
        return open(Files.write(root.resolve(name), bytes));
    }

    @Test
    void cifar10FolderOrItsParent() throws IOException {
        assertThat(Cifar.isCifar(CONF, Samples.hadoop(root))).isFalse();
        Path folder = officialFolder(CifarKind.CIFAR_10);
        for (Path path : List.of(folder, root)) {
            assertThat(Cifar.isCifar(CONF, Samples.hadoop(path))).isTrue();
            ChunkedData data = open(path);
            assertThat(data.classNames()).hasSize(10).startsWith("airplane");
            List<PackedRow> train = data.read(CONF, Split.TRAIN);
            assertThat(train.stream().mapToLong(PackedRow::id).toArray())
                    .isEqualTo(LongStream.range(0, 25).toArray());
            assertThat(Arrays.copyOf(train.get(4).content(), 3072))
                    .isEqualTo(Arrays.copyOfRange(records(CifarKind.CIFAR_10, 4), 3074, 6146));
            assertThat(data.read(CONF, Split.TEST).stream().map(Samples::labelOfImage))
                    .containsExactly(0, 7, 4, 1, 8, 5, 2, 9);
        }
    }

    @Test
    void cifar100UsesFineLabels() throws IOException {
        ChunkedData data = open(officialFolder(CifarKind.CIFAR_100));
        assertThat(data.classNames()).hasSize(100).endsWith("worm");
        assertThat(data.read(CONF, Split.TEST).stream().map(Samples::labelOfImage))
                .containsExactly(0, 7, 14, 21);
    }

    @Test
    void classNamesComeFromTheirFile() throws IOException {
        Path folder = officialFolder(CifarKind.CIFAR_10);
        Files.writeString(folder.resolve("batches.meta.txt"), "é\r\nb\nc\nd\ne\nf\ng\nh\ni\nj k\n\n");
        assertThat(open(folder).classNames()).hasSize(10).startsWith("é").endsWith("j k");
        Files.writeString(folder.resolve("batches.meta.txt"), "a\nb\n");
        Samples.assertRefused(() -> open(folder), "batches.meta.txt", "2 names");
    }

    @Test
    void oneFileIsOneSplitOfSerializableChunks() throws IOException {
        ChunkedData data = open("train.bin", records(CifarKind.CIFAR_10, Cifar.CHUNK_RECORDS + 2));
        assertThat(data.name()).isEqualTo("CIFAR-10");
        assertThat(data.splits()).containsOnlyKeys(Split.TRAIN);
        List<PackedRow> tail = Samples.viaSerialization(data.chunks(Split.TRAIN).get(1), RowChunk.class)
                .read(CONF);
        assertThat(tail.stream().map(PackedRow::id)).containsExactly(2500L, 2501L);
        assertThat(tail.stream().map(Samples::labelOfImage)).containsExactly(0, 7);
        assertThat(open("one.bin", records(CifarKind.CIFAR_100, 1)).classNames())
                .hasSize(100);
    }

    @Test
    void aSizeThatSuitsBothKindsIsSettledByLabelsOrName() throws IOException {
        assertThat(open("x.bin", records(CifarKind.CIFAR_10, 3074)).name()).isEqualTo("CIFAR-10");
        assertThat(open("x.bin", records(CifarKind.CIFAR_100, 3073)).name()).isEqualTo("CIFAR-100");
        byte[] zeros = new byte[3073 * 3074];
        Samples.assertRefused(() -> open("x.bin", zeros), "x.bin is ambiguous", "data_batch_1.bin");
        assertThat(open("data_batch_1.bin", zeros).name()).isEqualTo("CIFAR-10");
        assertThat(open("train.bin", zeros).name()).isEqualTo("CIFAR-100");
    }

    @Test
    void badFiles() {
        Samples.assertRefused(() -> open(root.resolve("nope.bin")), "nope.bin does not exist");
        Samples.assertRefused(() -> Cifar.open(CONF, new org.apache.hadoop.fs.Path("nope:///x")), "nope:/x");
        Samples.assertRefused(() -> open("x.bin", new byte[0]), "x.bin is empty");
        Samples.assertRefused(() -> open("x.bin", new byte[5000]), "x.bin is truncated", "5000", "3073", "3074");
        Samples.assertRefused(() -> open("test_batch.bin", new byte[3074]), "test_batch.bin is truncated");
    }

    @Test
    void badFolders() throws IOException {
        Samples.assertRefused(() -> open(root), "holds no CIFAR binary files");
        Path ten = officialFolder(CifarKind.CIFAR_10);
        Path hundred = officialFolder(CifarKind.CIFAR_100);
        Samples.assertRefused(() -> open(root), "ambiguous");
        Files.write(hundred.resolve("test.bin"), records(CifarKind.CIFAR_10, 2));
        Samples.assertRefused(() -> open(hundred), "test.bin", "CIFAR-10 records");
        Files.write(ten.resolve("test_batch.bin"), new byte[100]);
        Samples.assertRefused(() -> open(ten), "test_batch.bin is truncated");
        Files.delete(ten.resolve("data_batch_3.bin"));
        Samples.assertRefused(() -> open(ten), "lacks data_batch_3.bin");
    }

    @Test
    void damageThatOnlyReadingFinds() throws IOException {
        byte[] bytes = records(CifarKind.CIFAR_10, 5);
        bytes[3 * 3073] = (byte) 200;
        ChunkedData data = open("x.bin", bytes);
        Samples.assertRefused(() -> data.read(CONF, Split.TRAIN), "x.bin", "record 3", "label 200", "0 to 9");
        Files.write(root.resolve("x.bin"), new byte[10]);
        Samples.assertRefused(() -> data.read(CONF, Split.TRAIN), "x.bin", "truncated");
    }

    @Test
    @Tag("cifar")
    void realCifar10HasThePublishedStatistics() {
        ChunkedData data = open(Path.of(Samples.environment("RINGFIRE_CIFAR10")));
        assertThat(data.classNames()).isEqualTo(CifarKind.CIFAR_10.standardNames());
        RingfireFolder folder = data.write(CONF, Samples.hadoop(root), 4);
        Split train = folder.manifest().split(Split.TRAIN);
        assertThat(train.rows()).isEqualTo(50_000);
        assertThat(train.statistics("image").means().stream().map(x -> Math.round(1000 * x)))
                .containsExactly(125_307L, 122_950L, 113_865L);
        assertThat(train.statistics("image").deviations().stream().map(x -> Math.round(1000 * x)))
                .containsExactly(62_993L, 62_089L, 66_705L);
        assertThat(Samples.readAll(folder, Split.TEST))
                .hasSize(10_000)
                .isEqualTo(Samples.sorted(data.read(CONF, Split.TEST)));
    }

    @Test
    @Tag("cifar")
    void realCifar100Sample() throws IOException {
        Path sample = Path.of(Samples.environment("RINGFIRE_SHARED_DATA"), "cifar-100-sample");
        ChunkedData data = open(sample);
        assertThat(data.classNames()).isEqualTo(CifarKind.CIFAR_100.standardNames());
        assertThat(List.of(data.rows(Split.TRAIN), data.rows(Split.TEST))).containsExactly(300L, 200L);
        byte[] raw = Files.readAllBytes(sample.resolve("train.bin"));
        for (PackedRow row : Samples.readAll(data.write(CONF, Samples.hadoop(root), 2), Split.TRAIN)) {
            int at = (int) row.id() * 3074;
            assertThat(Samples.labelOfImage(row)).isEqualTo(raw[at + 1]);
            assertThat(Arrays.copyOf(row.content(), 3072)).isEqualTo(Arrays.copyOfRange(raw, at + 2, at + 3074));
        }
    }
}
