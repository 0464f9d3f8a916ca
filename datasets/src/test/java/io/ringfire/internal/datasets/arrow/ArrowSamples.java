package io.ringfire.internal.datasets.arrow;

import static io.ringfire.internal.datasets.Samples.CONF;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import io.ringfire.internal.datasets.Samples;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.LargeVarCharVector;
import org.apache.arrow.vector.UInt1Vector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ViewVarCharVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.compression.AbstractCompressionCodec;
import org.apache.arrow.vector.compression.CompressionCodec;
import org.apache.arrow.vector.compression.CompressionUtil.CodecType;
import org.apache.arrow.vector.compression.NoCompressionCodec;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider.MapDictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.ArrowWriter;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorOutputStream;

/** Files written by Arrow's Java library, and ways to read them whole. */
final class ArrowSamples {
    static final int BATCH_ROWS = 3;
    static final ArrowType INT = new ArrowType.Int(32, true);

    private static final DictionaryEncoding WORDS = new DictionaryEncoding(7, false, null);
    private static final Schema SCHEMA = new Schema(
            List.of(
                    field("id", INT),
                    field("text", ArrowType.LargeUtf8.INSTANCE),
                    field("view", ArrowType.Utf8View.INSTANCE),
                    new Field("word", new FieldType(true, INT, WORDS), null),
                    field("list", ArrowType.List.INSTANCE, field("item", INT)),
                    new Field(
                            "tensor",
                            new FieldType(
                                    true,
                                    new ArrowType.FixedSizeList(2),
                                    null,
                                    Map.of(
                                            "ARROW:extension:name",
                                            "arrow.fixed_shape_tensor",
                                            "ARROW:extension:metadata",
                                            "{\"shape\":[2,1]}")),
                            List.of(field("item", new ArrowType.Int(8, false))))),
            Map.of(
                    "huggingface",
                    "{\"info\":{\"features\":{\"id\":{\"_type\":\"ClassLabel\",\"names\":[\"a\",\"b\"]}}}}"));

    private ArrowSamples() {}

    static Field field(String name, ArrowType type, Field... children) {
        return new Field(name, FieldType.nullable(type), List.of(children));
    }

    private static String text(int id) {
        return "é".repeat(id % 5 * 40);
    }

    /** A stream replaces its dictionary at each batch. */
    private static String word(boolean stream, int id) {
        return "word " + id % BATCH_ROWS + (stream ? " of " + id / BATCH_ROWS : "");
    }

    static List<List<Object>> expected(boolean stream, int batches) {
        return IntStream.range(0, batches * BATCH_ROWS)
                .mapToObj(id -> Arrays.<Object>asList(
                        id,
                        id % 4 == 1 ? null : text(id),
                        text(id),
                        word(stream, id),
                        List.of(-id),
                        List.of((short) 200, (short) 201)))
                .toList();
    }

    static byte[] mixed(boolean stream, CodecType codec, int batches) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (BufferAllocator allocator = new RootAllocator();
                VarCharVector words = new VarCharVector("words", allocator);
                VectorSchemaRoot root = VectorSchemaRoot.create(SCHEMA, allocator)) {
            MapDictionaryProvider provider = new MapDictionaryProvider(new Dictionary(words, WORDS));
            try (ArrowWriter writer = stream
                    ? new ArrowStreamWriter(
                            root, provider, Channels.newChannel(bytes), IpcOption.DEFAULT, new Codecs(), codec)
                    : new ArrowFileWriter(
                            root,
                            provider,
                            Channels.newChannel(bytes),
                            Map.of(),
                            IpcOption.DEFAULT,
                            new Codecs(),
                            codec)) {
                writer.start();
                for (int batch = 0; batch < batches; batch++) {
                    root.allocateNew();
                    words.allocateNew();
                    for (int row = 0; row < BATCH_ROWS; row++) {
                        words.setSafe(
                                row, word(stream, batch * BATCH_ROWS + row).getBytes(UTF_8));
                        fill(root, row, batch * BATCH_ROWS + row);
                    }
                    words.setValueCount(BATCH_ROWS);
                    root.setRowCount(BATCH_ROWS);
                    writer.writeBatch();
                }
            }
        }
        return bytes.toByteArray();
    }

    private static void fill(VectorSchemaRoot root, int row, int id) {
        ((IntVector) root.getVector("id")).setSafe(row, id);
        if (id % 4 != 1) {
            ((LargeVarCharVector) root.getVector("text")).setSafe(row, text(id).getBytes(UTF_8));
        }
        ((ViewVarCharVector) root.getVector("view")).setSafe(row, text(id).getBytes(UTF_8));
        ((IntVector) root.getVector("word")).setSafe(row, row);
        ListVector list = (ListVector) root.getVector("list");
        ((IntVector) list.getDataVector()).setSafe(list.startNewValue(row), -id);
        list.endValue(row, 1);
        FixedSizeListVector tensor = (FixedSizeListVector) root.getVector("tensor");
        int start = tensor.startNewValue(row);
        ((UInt1Vector) tensor.getDataVector()).setSafe(start, 200);
        ((UInt1Vector) tensor.getDataVector()).setSafe(start + 1, 201);
    }

    /** A stream of one row of nulls, unless it is then filled. */
    static byte[] oneRow(Consumer<VectorSchemaRoot> filler, Field... fields) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (BufferAllocator allocator = new RootAllocator();
                VectorSchemaRoot root = VectorSchemaRoot.create(new Schema(List.of(fields)), allocator);
                ArrowWriter writer = new ArrowStreamWriter(root, null, bytes)) {
            filler.accept(root);
            root.setRowCount(1);
            writer.writeBatch();
        }
        return bytes.toByteArray();
    }

    static ArrowTable open(Path path, String... ignored) {
        return ArrowTable.open(
                CONF, ArrowFiles.list(CONF, Samples.hadoop(path)).select(null), Set.copyOf(List.of(ignored)));
    }

    static List<List<Object>> rows(ArrowTable table) {
        List<List<Object>> all = new ArrayList<>();
        for (ArrowPart part : table.parts(1)) {
            try (ArrowRows rows = part.open(CONF)) {
                rows.forEachRemaining(all::add);
            }
        }
        return all;
    }

    private static final class Codecs implements CompressionCodec.Factory {
        @Override
        public CompressionCodec createCodec(CodecType type, int level) {
            return createCodec(type);
        }

        @Override
        public CompressionCodec createCodec(CodecType type) {
            return type == CodecType.NO_COMPRESSION ? NoCompressionCodec.INSTANCE : new Compressor(type);
        }
    }

    private static final class Compressor extends AbstractCompressionCodec {
        private final CodecType type;

        Compressor(CodecType type) {
            this.type = type;
        }

        @Override
        public CodecType getCodecType() {
            return type;
        }

        @Override
        protected ArrowBuf doCompress(BufferAllocator allocator, ArrowBuf buffer) {
            byte[] plain = new byte[(int) buffer.writerIndex()];
            buffer.getBytes(0, plain);
            byte[] packed = type == CodecType.ZSTD ? Zstd.compress(plain) : lz4(plain);
            ArrowBuf result = allocator.buffer(8L + packed.length);
            result.setBytes(8, packed);
            return result.writerIndex(8L + packed.length);
        }

        private static byte[] lz4(byte[] plain) {
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try (OutputStream out = new FramedLZ4CompressorOutputStream(
                    packed,
                    new FramedLZ4CompressorOutputStream.Parameters(FramedLZ4CompressorOutputStream.BlockSize.K64))) {
                out.write(plain);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return packed.toByteArray();
        }

        @Override
        protected ArrowBuf doDecompress(BufferAllocator allocator, ArrowBuf buffer) {
            throw new AssertionError("a writer never decompresses");
        }
    }
}
