package io.ringfire.internal.datasets;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.MIXED;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DamagedFolderTest {
    private static final String FILE = "train-00000.arrow";

    private final List<PackedRow> rows = Samples.sorted(Samples.mixedRows(1, 9));
    private Path folder;

    @BeforeEach
    void write(@TempDir Path temp) {
        folder = temp;
        Samples.write(Samples.hadoop(folder), MIXED, rows, 1, 240);
    }

    private RingfireFolder open() {
        return RingfireFolder.open(CONF, Samples.hadoop(folder));
    }

    private List<PackedRow> read() {
        return Samples.readAll(open(), Split.TRAIN);
    }

    @Test
    void missingThings() throws IOException {
        Samples.assertRefused(
                () -> RingfireFolder.open(CONF, Samples.hadoop(folder.resolve("nope"))), "nope does not exist");
        RingfireFolder openedEarlier = open();
        Files.delete(folder.resolve(FILE));
        Samples.assertRefused(this::open, FILE, "missing");
        Samples.assertRefused(() -> Samples.readAll(openedEarlier, Split.TRAIN), FILE, "missing");
        Files.delete(folder.resolve(Manifest.FILE));
        Samples.assertRefused(this::open, "has no _ringfire.json");
    }

    @Test
    void truncatedPartition() throws IOException {
        Files.write(folder.resolve(FILE), Arrays.copyOf(Files.readAllBytes(folder.resolve(FILE)), 100));
        Samples.assertRefused(this::open, FILE, "truncated", "100 bytes");
    }

    @Test
    void partitionOfAnotherFolder(@TempDir Path other) throws IOException {
        Samples.write(Samples.hadoop(other), MIXED, Samples.mixedRows(2, 9), 1, 240);
        Files.copy(other.resolve(FILE), folder.resolve(FILE), StandardCopyOption.REPLACE_EXISTING);
        Samples.assertRefused(this::read, FILE, "altered", "checksum");
    }

    /** Some bytes, such as padding, are never read. A change to any other must be reported. */
    @Test
    void noAlteredByteYieldsWrongRows() throws IOException {
        assertThat(refusalsOfAlteredBytes(open(), rows)).isGreaterThan(rows.size() * (MIXED.width() + Long.BYTES));
    }

    private static List<PackedRow> sparseRows(RowLayout layout, int count) {
        Random random = new Random(1);
        return Samples.sorted(IntStream.range(0, count)
                .mapToObj(id -> {
                    byte[] used = new byte[id == 1 ? layout.width() : id % 3 * random.nextInt(layout.width() / 8)];
                    random.nextBytes(used);
                    return new PackedRow(id, Arrays.copyOf(used, layout.width()));
                })
                .toList());
    }

    private static RowLayout sparse(int entries) {
        return RowLayout.of(new Column(
                "features",
                Column.Role.FEATURE,
                ElementType.FLOAT32,
                List.of(entries, 2),
                ImageRule.AS_IS,
                List.of(),
                1 << 18));
    }

    @Test
    void sparseRowsAreStoredWithoutTheirPaddingAndNoAlteredByteYieldsWrongOnes(@TempDir Path other) throws IOException {
        List<PackedRow> many = sparseRows(sparse(500), 300);
        assertThat(Samples.readAll(Samples.write(Samples.hadoop(other), sparse(500), many, 1, 1 << 19), Split.TRAIN))
                .isEqualTo(many);
        assertThat(Files.size(other.resolve(FILE))).isLessThan(300 * 4000 / 10);

        folder = Files.createDirectory(other.resolve("few"));
        List<PackedRow> few = sparseRows(sparse(8), 7);
        assertThat(refusalsOfAlteredBytes(Samples.write(Samples.hadoop(folder), sparse(8), few, 1, 300), few))
                .isGreaterThan(100);
    }

    private int refusalsOfAlteredBytes(RingfireFolder opened, List<PackedRow> rows) throws IOException {
        byte[] bytes = Files.readAllBytes(folder.resolve(FILE));
        Random random = new Random(1);
        int refused = 0;
        try (FileChannel file = FileChannel.open(folder.resolve(FILE), StandardOpenOption.WRITE)) {
            for (int at = 0; at < bytes.length; at++) {
                file.write(ByteBuffer.wrap(new byte[] {(byte) (bytes[at] ^ (1 + random.nextInt(255)))}), at);
                try {
                    assertThat(Samples.readAll(opened, Split.TRAIN))
                            .as("byte %s", at)
                            .isEqualTo(rows);
                } catch (DataException e) {
                    assertThat(e).hasMessageContaining(FILE + " is altered");
                    refused++;
                }
                file.write(ByteBuffer.wrap(bytes, at, 1), at);
            }
        }
        return refused;
    }

    @Test
    void aMutatedManifestIsReadOrRefused() throws IOException {
        Path file = folder.resolve(Manifest.FILE);
        byte[] compact = Files.readString(file).replaceAll("\\s", "").getBytes(StandardCharsets.UTF_8);
        Mutations.check(compact, 400, bytes -> {
            Files.write(file, bytes);
            assertThat(read()).isEqualTo(rows);
        });
    }

    @Test
    void aReadTouchesOnlyItsOwnBatch() throws IOException {
        String bytes = Files.readString(folder.resolve(FILE), StandardCharsets.ISO_8859_1);
        String lastImage = new String(rows.get(8).content(), 0, 18, StandardCharsets.ISO_8859_1);
        Files.writeString(folder.resolve(FILE), bytes.replace(lastImage, "x".repeat(18)), StandardCharsets.ISO_8859_1);
        try (SplitReader reader = open().reader(Split.TRAIN)) {
            reader.read("image", 0, 5, ByteBuffer.allocate(90));
            Samples.assertRefused(() -> reader.read("image", 8, 1, ByteBuffer.allocate(18)), FILE, "'image'", "row 5");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "version":1       | "version":2                 | _ringfire.json has format version 2
            "version":1       | "version":"1"               | it is "1", not a whole number
            ringfire-folder   | other                       | its "format" field is "other"
            "raw"             | "png"                       | "columns[0].encoding" is "png", which is not one of [raw]
            "uint8"           | "float16"                   | not one of [uint8, float32, int32]
            "classNames"      | "names"                     | the field "classNames" is missing
            "splits":{        | "splits":[                  | _ringfire.json is not valid JSON
            [2,3,3]           | [2,99999,99999]             | shape [2, 99999, 99999]
            [2,3,3]           | [3,3,2]                     | each of the 3 channels of 'image'
            [2,3,3]           | [2,9]                       | train-00000.arrow has columns
            "float32"         | "int32"                     | train-00000.arrow has columns
            "rows":9          | "rows":8                    | train-00000.arrow has 9 rows but the manifest says 8
            "rows":9          | "rows":9000000000           | cannot have 9000000000 rows
            "rows":9,"finger  | "rows":8,"finger            | the sum over its partitions, 9
            train-00000.arrow | ../train-00000.arrow        | plain file name
            """)
    void editedManifest(String from, String to, String message) throws IOException {
        Path file = folder.resolve(Manifest.FILE);
        Files.writeString(file, Files.readString(file).replaceAll("\\s", "").replace(from, to));
        Samples.assertRefused(this::read, message);
    }
}
