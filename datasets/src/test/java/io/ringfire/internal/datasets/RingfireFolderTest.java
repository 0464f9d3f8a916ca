package io.ringfire.internal.datasets;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.MIXED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RingfireFolderTest {
    private Path root;

    @BeforeEach
    void makeFolder(@TempDir Path temp) throws IOException {
        root = Samples.awkward(temp);
    }

    private org.apache.hadoop.fs.Path folder(String name) {
        return Samples.hadoop(root.resolve(name));
    }

    private RingfireFolder write(String name, List<PackedRow> rows, int partitions) {
        return RingfireFolder.write(CONF, folder(name), MIXED, Samples.CLASSES, Map.of(Split.TRAIN, rows), partitions);
    }

    @Test
    void roundTripsSeveralSplits() {
        Map<String, List<PackedRow>> splits = Map.of(
                Split.TRAIN,
                Samples.mixedRows(1, 100),
                Split.VALIDATION,
                Samples.mixedRows(2, 10),
                Split.TEST,
                Samples.mixedRows(3, 1));
        assertThat(RingfireFolder.isRingfireFolder(CONF, folder("a"))).isFalse();
        Manifest written = RingfireFolder.write(CONF, folder("a"), MIXED, Samples.CLASSES, splits, 3)
                .manifest();
        assertThat(RingfireFolder.isRingfireFolder(CONF, folder("a"))).isTrue();
        assertThat(RingfireFolder.isRingfireFolder(CONF, folder("a/" + Manifest.FILE)))
                .isFalse();

        RingfireFolder opened = RingfireFolder.open(CONF, folder("a"));
        assertThat(opened.manifest()).isEqualTo(written).isEqualTo(Samples.viaSerialization(written, Manifest.class));
        splits.forEach((name, rows) -> assertThat(Samples.readAll(opened, name)).isEqualTo(Samples.sorted(rows)));
        assertThat(written.split(Split.TRAIN).labelRange()).isEqualTo(new LabelRange(0, 2));
        assertThat(written.split(Split.TRAIN).statistics("signal").nonFinite()).isEqualTo(2);
        assertThat(root.resolve("a").toFile().list())
                .allMatch(name -> name.equals(Manifest.FILE) || name.endsWith(".arrow"));
    }

    @Test
    void cutsAndIdsChangeNeitherFingerprintNorStatisticsNorOrder() {
        List<PackedRow> rows = new ArrayList<>(Samples.mixedRows(1, 40));
        rows.add(new PackedRow(40, rows.get(0).content()));
        RingfireFolder whole = write("whole", rows, 1);
        Collections.shuffle(rows, new Random(1));
        List<PackedRow> renumbered = IntStream.range(0, rows.size())
                .mapToObj(i -> new PackedRow(1000L + i, rows.get(i).content()))
                .toList();
        List<PartitionSummary> summaries = Samples.writeSplit(folder("cut"), Split.TRAIN, MIXED, renumbered, 50, 100);
        Collections.shuffle(summaries, new Random(2));
        Split cut = Manifest.builder(MIXED)
                .split(Split.TRAIN, summaries)
                .write(CONF, folder("cut"))
                .split(Split.TRAIN);

        Split expected = whole.manifest().split(Split.TRAIN);
        assertThat(cut.fingerprint()).isEqualTo(expected.fingerprint());
        assertThat(cut.statistics()).isEqualTo(expected.statistics());
        assertThat(cut.partitions())
                .hasSizeBetween(2, 40)
                .hasSize(root.resolve("cut").toFile().list().length - 1);
        assertThat(Samples.readAll(RingfireFolder.open(CONF, folder("cut")), Split.TRAIN).stream()
                        .map(PackedRow::hash)
                        .toList())
                .isEqualTo(Samples.readAll(whole, Split.TRAIN).stream()
                        .map(PackedRow::hash)
                        .toList());
    }

    @Test
    void fingerprintSeesOneBitAndRepeatedRows() {
        List<PackedRow> rows = Samples.mixedRows(1, 4);
        List<PackedRow> flipped = Samples.mixedRows(1, 4);
        flipped.get(2).content()[0] ^= 1;
        flipped.set(2, new PackedRow(2, flipped.get(2).content()));
        PackedRow a = rows.get(0);
        PackedRow b = rows.get(1);
        List<List<PackedRow>> variants = List.of(rows, flipped, List.of(a, a, a, b), List.of(a, b, b, b));
        assertThat(IntStream.range(0, 4)
                        .mapToObj(i -> write("v" + i, variants.get(i), 1)
                                .manifest()
                                .split(Split.TRAIN)
                                .fingerprint()))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource({"1, 50, 2097152", "3073, 900, 2097152", "20001, 40, 70000", "2500001, 3, 2097152"})
    void readsAnyRangeOfUnlabelledRows(int width, int count, int batchBytes) {
        Random random = new Random(width);
        RowLayout layout = RowLayout.of(
                Column.feature("x", ElementType.UINT8, 1, width), Column.feature("y", ElementType.FLOAT32));
        List<PackedRow> rows = new ArrayList<>();
        for (int id = 0; id < count; id++) {
            byte[] content = new byte[layout.width()];
            random.nextBytes(content);
            rows.add(new PackedRow(id + (1L << 40), content));
        }
        RingfireFolder folder = Samples.write(folder("a"), layout, rows, 3, batchBytes);
        assertThat(folder.manifest().split(Split.TRAIN).labelRange()).isNull();
        assertRanges(folder, Samples.sorted(rows), random, 12);
    }

    @Test
    void readsAcrossMoreFilesThanItKeepsOpen() {
        List<PackedRow> rows = Samples.mixedRows(1, 700);
        assertRanges(Samples.write(folder("a"), MIXED, rows, 70, 200), Samples.sorted(rows), new Random(1), 30);
    }

    private static void assertRanges(RingfireFolder folder, List<PackedRow> sorted, Random random, int trials) {
        RowLayout layout = folder.manifest().layout();
        try (SplitReader reader = folder.reader(Split.TRAIN)) {
            assertThat(reader.rows()).isEqualTo(sorted.size());
            for (int trial = 0; trial < trials; trial++) {
                int first = trial == 0 ? 0 : random.nextInt(sorted.size() + 1);
                int count = trial == 0 ? sorted.size() : random.nextInt(sorted.size() - first + 1);
                List<PackedRow> range = sorted.subList(first, first + count);
                long[] ids = new long[count];
                reader.readIds(first, count, ids);
                assertThat(ids)
                        .isEqualTo(range.stream().mapToLong(PackedRow::id).toArray());
                for (Column column : layout.columns()) {
                    ByteBuffer expected =
                            ByteBuffer.allocate(3 + count * column.width()).position(3);
                    range.forEach(row -> expected.put(row.content(), layout.offset(column.name()), column.width()));
                    ByteBuffer found =
                            ByteBuffer.allocateDirect(expected.capacity() + 2).position(3);
                    reader.read(column.name(), first, count, found);
                    assertThat(found.flip().mismatch(expected.flip())).isEqualTo(-1);
                }
            }
        }
    }

    @Test
    void readerRefusesBadRequests() {
        RingfireFolder folder = write("a", Samples.mixedRows(1, 10), 2);
        Samples.assertRefused(() -> folder.reader(Split.TEST), "no split 'test'", "[train]");
        SplitReader reader = folder.reader(Split.TRAIN);
        assertThatThrownBy(() -> reader.readIds(8, 3, new long[3])).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> reader.read("label", 0, 3, ByteBuffer.allocate(11)))
                .hasMessageContaining("room for 11");
        reader.close();
        assertThatThrownBy(() -> reader.readIds(0, 1, new long[1])).hasMessageContaining("closed");
    }

    @Test
    void writerChecksRowsAndRemovesAnUnfinishedFile() {
        List<PackedRow> rows = Samples.sorted(Samples.mixedRows(1, 2));
        try (PartitionWriter writer = new PartitionWriter(CONF, folder("p.arrow"), MIXED)) {
            byte[] reused = rows.get(1).content().clone();
            writer.append(7, reused);
            assertThatThrownBy(() -> writer.append(6, reused)).hasMessageContaining("row 6 came after row 7");
            System.arraycopy(rows.get(0).content(), 0, reused, 0, reused.length);
            assertThatThrownBy(() -> writer.append(8, reused)).hasMessageContaining("row 8 came after row 7");
            Samples.assertRefused(() -> writer.append(9, new byte[5]), "row 9", "5 bytes", "38");
            assertThat(root.resolve("p.arrow")).exists();
        }
        assertThat(root).isEmptyDirectory();
    }

    @Test
    void builderRefusesWhatWouldMakeABadFolder() throws IOException {
        List<PartitionSummary> one = Samples.writeSplit(folder("a"), "one", MIXED, Samples.mixedRows(1, 20), 1, 200);
        List<PartitionSummary> two = Samples.writeSplit(folder("a"), "two", MIXED, Samples.mixedRows(2, 20), 1, 200);
        assertThatThrownBy(() -> Manifest.builder(MIXED).split(Split.TRAIN, List.of(one.get(0), two.get(0))))
                .hasMessageContaining("overlap");
        Samples.assertRefused(
                () -> Manifest.builder(MIXED)
                        .classNames(List.of("a", "b"))
                        .split(Split.TRAIN, one)
                        .build(),
                "from 0 to 2",
                "2 classes");
        Samples.assertRefused(() -> write("b", List.of(), 2), "'train' has no rows");
        Files.delete(root.resolve("a").resolve(one.get(0).file()));
        Samples.assertRefused(
                () -> Manifest.builder(MIXED).split(Split.TRAIN, one).write(CONF, folder("a")),
                one.get(0).file(),
                "missing");
        assertThat(RingfireFolder.isRingfireFolder(CONF, folder("a"))).isFalse();
    }

    @Test
    void neverOverwritesAFolder() {
        List<PackedRow> rows = Samples.mixedRows(1, 5);
        write("a", rows, 1);
        Samples.assertRefused(() -> write("a", Samples.mixedRows(2, 5), 1), "already a Ringfire folder");
        assertThat(Samples.readAll(RingfireFolder.open(CONF, folder("a")), Split.TRAIN))
                .isEqualTo(Samples.sorted(rows));
    }
}
