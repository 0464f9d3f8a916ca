package io.ringfire.internal.datasets.arrow;

import static io.ringfire.internal.datasets.Samples.CONF;
import static io.ringfire.internal.datasets.Samples.assertRefused;
import static io.ringfire.internal.datasets.arrow.ArrowSamples.INT;
import static io.ringfire.internal.datasets.arrow.ArrowSamples.field;
import static io.ringfire.internal.datasets.arrow.ArrowSamples.mixed;
import static io.ringfire.internal.datasets.arrow.ArrowSamples.oneRow;
import static io.ringfire.internal.datasets.arrow.ArrowSamples.open;
import static io.ringfire.internal.datasets.arrow.ArrowSamples.rows;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.datasets.Mutations;
import io.ringfire.internal.datasets.Samples;
import io.ringfire.internal.datasets.Splits;
import io.ringfire.internal.datasets.arrow.ValueType.Scalar;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateMilliVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.Float2Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.compression.CompressionUtil.CodecType;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.IntervalUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArrowTableTest {
    @TempDir
    Path temp;

    private Path write(String name, byte[] bytes) throws IOException {
        Files.createDirectories(temp.resolve(name).getParent());
        return Files.write(temp.resolve(name), bytes);
    }

    private static byte[] plain(int batches) throws IOException {
        return mixed(true, CodecType.NO_COMPRESSION, batches);
    }

    private Splits<ArrowFiles> list(String name) {
        return ArrowFiles.list(CONF, Samples.hadoop(temp.resolve(name)));
    }

    @ParameterizedTest
    @CsvSource({
        "true,NO_COMPRESSION",
        "false,NO_COMPRESSION",
        "true,LZ4_FRAME",
        "false,LZ4_FRAME",
        "true,ZSTD",
        "false,ZSTD"
    })
    void readsEachFormatAndSurvivesItsMutations(boolean stream, CodecType codec) throws IOException {
        ArrowTable table = open(write("data.bin", mixed(stream, codec, 20)));
        assertThat(rows(table)).isEqualTo(ArrowSamples.expected(stream, 20));
        assertThat(table.parts(1)).hasSize(stream ? 1 : 20);
        assertThat(table.parts(Long.MAX_VALUE)).hasSize(1);
        assertThat(table.schema().classNames()).isEqualTo(Map.of("id", List.of("a", "b")));
        assertThat(table.schema().columns().get(5).type())
                .isEqualTo(new ValueType.FixedList(Scalar.UINT8, 2, List.of(2, 1), List.of()));
        Mutations.check(mixed(stream, codec, 2), 600, bytes -> rows(open(write("mutant", bytes))));
    }

    @Test
    void scalarsBecomePlainValues() throws IOException {
        byte[] bytes = oneRow(
                root -> {
                    ((Float2Vector) root.getVector(0)).setSafe(0, (short) 0xbe00);
                    ((UInt8Vector) root.getVector(1)).setSafe(0, -1);
                    ((DecimalVector) root.getVector(2)).setSafe(0, new BigDecimal("-1.25"));
                    ((DateMilliVector) root.getVector(3)).setSafe(0, -86_400_000);
                    ((TimeStampVector) root.getVector(4)).setSafe(0, -1);
                    ((BitVector) root.getVector(5)).setSafe(0, 1);
                },
                field("a", new ArrowType.FloatingPoint(FloatingPointPrecision.HALF)),
                field("b", new ArrowType.Int(64, false)),
                field("c", new ArrowType.Decimal(5, 2, 128)),
                field("d", new ArrowType.Date(DateUnit.MILLISECOND)),
                field("e", new ArrowType.Timestamp(TimeUnit.MILLISECOND, "UTC")),
                field("f", ArrowType.Bool.INSTANCE));
        assertThat(rows(open(write("a", bytes))))
                .containsExactly(List.of(
                        -1.5f,
                        new BigDecimal("18446744073709551615"),
                        new BigDecimal("-1.25"),
                        LocalDate.of(1969, 12, 31),
                        Instant.ofEpochMilli(-1),
                        true));
    }

    @Test
    void aPartTravelsAndReadsOnlyTheColumnsAsked() throws IOException {
        Path file = write("a", mixed(false, CodecType.NO_COMPRESSION, 3));
        write(
                "a",
                Files.readString(file, ISO_8859_1).replace('\u00c3', '\u00ff').getBytes(ISO_8859_1));
        ArrowPart part = Samples.viaSerialization(open(file).parts(1).get(2), ArrowPart.class);
        try (ArrowRows rows = part.open(CONF, List.of("word", "id"))) {
            assertThat(rows.next()).containsExactly("word 0", 6);
            assertThat(rows.place()).endsWith("a, record batch 2, row 0");
        }
        try (ArrowRows rows = part.open(CONF, List.of())) {
            assertThat(rows).toIterable().containsExactly(List.of(), List.of(), List.of());
        }
        assertRefused(() -> rows(open(file)), "record batch 0, row 1", "'view'", "UTF-8");
        assertRefused(() -> part.open(CONF, List.of("nope")), "no column 'nope'");
        write("a", plain(1));
        assertRefused(() -> part.open(CONF), "has changed");
    }

    @Test
    void aFolderSkipsWhatIsNotData() throws IOException {
        Path folder = Samples.awkward(temp);
        Files.write(folder.resolve("b 1.arrow"), plain(2));
        Files.write(folder.resolve("a.arrow"), plain(0));
        Files.write(folder.resolve("c.arrow"), mixed(false, CodecType.ZSTD, 0));
        Files.write(folder.resolve("empty.arrow"), new byte[0]);
        for (String name : List.of("_SUCCESS", ".a.arrow.crc", "README.md")) {
            Files.writeString(folder.resolve(name), "no data");
        }
        assertThat(rows(open(folder))).isEqualTo(ArrowSamples.expected(true, 2));
        Files.write(folder.resolve("other.arrow"), oneRow(root -> {}, field("x", INT)));
        assertRefused(() -> open(folder), "other.arrow has the columns [x]", "a.arrow has the columns [id");
        Files.writeString(folder.resolve("other.arrow"), "PAR1 and so on");
        assertRefused(() -> open(folder), "other.arrow", "Parquet");
        Files.writeString(folder.resolve("other.arrow"), "some words");
        assertRefused(() -> open(folder), "other.arrow", "not an Arrow file");
    }

    @ParameterizedTest
    @CsvSource({"train/0,val/0", "cifar-train.arrow,cifar-validation.arrow", "split=train/0,split=valid/0"})
    void splitsAreNeverMixed(String train, String validation) throws IOException {
        write("test/" + train, plain(2));
        write("test/" + validation, plain(1));
        assertRefused(() -> list("test").select(null), "[train, validation]");
        assertRefused(() -> list("test").select("test"), "no split 'test'");
        assertThat(rows(ArrowTable.open(CONF, list("test").select("val"), Set.of())))
                .hasSize(3);
        write("test/more.arrow", plain(1));
        assertRefused(() -> list("test"), "more.arrow is in none");
        write("outer/train_test/train/0", plain(1));
        assertRefused(() -> list("outer"), "any of the splits [test, train]");
        write("hive/label=1/0", plain(1));
        assertRefused(() -> list("hive"), "label=1 keeps a column in its name");
    }

    @Test
    void huggingFaceListsItsOwnFilesAndNames() throws IOException {
        for (String split : List.of("train", "extra")) {
            write(split + "/data.arrow", plain(1));
            write(split + "/cache-1.arrow", plain(2));
            Files.writeString(temp.resolve(split + "/state.json"), "{\"_data_files\":[{\"filename\":\"data.arrow\"}]}");
        }
        Files.writeString(temp.resolve("dataset_dict.json"), "{\"splits\":[\"train\",\"extra\"]}");
        Files.writeString(
                temp.resolve("extra/dataset_info.json"),
                "{\"features\":{\"id\":{\"_type\":\"ClassLabel\",\"names\":[\"z\"]}}}");
        assertRefused(() -> open(temp), "[extra, train]");
        assertThat(ArrowTable.open(CONF, list("").select("extra"), Set.of())
                        .schema()
                        .classNames())
                .isEqualTo(Map.of("id", List.of("z")));
        assertThat(rows(open(temp.resolve("train")))).hasSize(3);
        Files.writeString(temp.resolve("dataset_dict.json"), "{\"splits\":[\"../train\"]}");
        assertRefused(() -> open(temp), "not a plain name");
    }

    @Test
    void anUnsupportedColumnIsNamedAndCanBeLeftOut() throws IOException {
        Path file = write(
                "a",
                oneRow(
                        root -> ((IntVector) root.getVector("id")).setSafe(0, 5),
                        field(
                                "s",
                                ArrowType.Struct.INSTANCE,
                                field("wait", new ArrowType.Interval(IntervalUnit.DAY_TIME))),
                        field("id", INT)));
        assertRefused(() -> open(file), "'s.wait'", "interval");
        assertThat(rows(open(file, "s"))).containsExactly(List.of(5));
    }

    @Test
    void limitsAreEnforced() throws IOException {
        Field deep = field("x", INT);
        for (int i = 0; i < ArrowLimits.MAX_DEPTH; i++) {
            deep = field("x", ArrowType.Struct.INSTANCE, deep);
        }
        Path nested = write("deep", oneRow(root -> {}, deep));
        assertRefused(() -> open(nested), "depth of nested types is 65");

        Path vast = write(
                "vast",
                oneRow(
                        root -> {
                            ListVector list = (ListVector) root.getVector(0);
                            list.startNewValue(0);
                            list.endValue(0, 1 << 30);
                        },
                        field("x", ArrowType.List.INSTANCE, field("item", ArrowType.Null.INSTANCE))));
        assertRefused(() -> rows(open(vast)), "size of the row", "limit");

        byte[] bytes = mixed(true, CodecType.ZSTD, 1);
        String zstdMagic = new String(HexFormat.of().parseHex("28b52ffd"), ISO_8859_1);
        int declared = new String(bytes, ISO_8859_1).indexOf(zstdMagic) - Long.BYTES;
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putLong(declared, 1L << 40);
        assertRefused(() -> rows(open(write("a", bytes))), "decompressed length is 1099511627776");
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putLong(declared, 1L << 30);
        assertRefused(() -> rows(open(write("a", bytes))), "does not decompress to the 1073741824 bytes");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void truncationIsReported(boolean stream) throws IOException {
        byte[] bytes = mixed(stream, CodecType.NO_COMPRESSION, 2);
        assertRefused(() -> rows(open(write("cut", Arrays.copyOf(bytes, bytes.length - 20)))), "cut", "truncated");
    }

    @Test
    @Tag("python")
    void readsWhatPyarrowWrites() throws IOException, InterruptedException {
        Samples.python("write_arrow.py", temp);
        ArrowTable table = open(temp.resolve("same"));
        assertThat(table.schema().columns().get(8).type())
                .isEqualTo(new ValueType.FixedList(Scalar.UINT8, 2, List.of(1, 2), List.of("H", "W")));
        List<List<Object>> rows = rows(table);
        assertThat(rows).hasSize(8 * 40);
        for (int row = 0; row < rows.size(); row++) {
            int i = row % 40;
            byte[] large = new byte[256 * 20 * i];
            for (int k = 0; k < large.length; k++) {
                large[k] = (byte) k;
            }
            assertThat(rows.get(row))
                    .containsExactly(
                            i / 4f - 2,
                            new BigDecimal(Long.toUnsignedString(-1L - i)),
                            BigDecimal.valueOf(-i, 2),
                            LocalDate.of(1969, 12, 20).plusDays(i),
                            Instant.EPOCH.minusNanos(i),
                            i % 7 == 0 ? null : "é".repeat(i),
                            large,
                            Arrays.asList((short) i, null),
                            List.of((short) i, (short) 255),
                            List.of(Map.entry("k", List.of((byte) i))),
                            "w" + i);
        }
        assertThat(rows(open(temp.resolve("halves"))))
                .hasSize(1 << 16)
                .allMatch(row -> row.get(0).equals(row.get(1)));
        assertRefused(() -> open(temp.resolve("permuted")), "'t'", "permutation [1, 0]");
    }
}
