package io.ringfire.internal.datasets.arrow;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.ringfire.internal.datasets.arrow.Encoding.Kind;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.flatbuf.BodyCompression;
import org.apache.arrow.flatbuf.BodyCompressionMethod;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream;

/** Walks the fields of one record batch in order, reading and decompressing the buffers of those that are wanted. */
final class BatchLoader {
    private static final long UNCOMPRESSED = -1;

    private final IpcFile file;
    private final IpcFile.Frame frame;
    private final RecordBatch batch;
    private final Dictionaries dictionaries;
    private final int rows;
    private int nodes;
    private int buffers;
    private int views;
    private long stored;
    private long bytes;

    BatchLoader(IpcFile file, IpcFile.Frame frame, RecordBatch batch, Dictionaries dictionaries) {
        this.file = file;
        this.frame = frame;
        this.batch = batch;
        this.dictionaries = dictionaries;
        rows = ArrowFormatException.limited(
                "the number of rows in a record batch", batch.length(), ArrowLimits.MAX_BATCH_ROWS);
    }

    int rows() {
        return rows;
    }

    /** The memory that the loaded columns hold. */
    long bytes() {
        return bytes;
    }

    /** The values of the wanted columns, by their index. */
    Map<Integer, Values> load(List<Encoding> columns, Set<Integer> wanted) {
        Map<Integer, Values> loaded = new HashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            long length = node().length();
            if (length != rows) {
                throw ArrowFormatException.damaged("column '%s' has %s rows in a batch of %s"
                        .formatted(columns.get(i).column(), length, rows));
            }
            if (wanted.contains(i)) {
                loaded.put(i, load(columns.get(i)));
            } else {
                skip(columns.get(i));
            }
        }
        if (nodes != batch.nodesLength() || buffers != batch.buffersLength()) {
            throw ArrowFormatException.damaged("a batch has %s fields and %s buffers where the schema needs %s and %s"
                    .formatted(batch.nodesLength(), batch.buffersLength(), nodes, buffers));
        }
        return loaded;
    }

    private FieldNode node() {
        if (nodes >= batch.nodesLength()) {
            throw ArrowFormatException.damaged("a batch has fewer fields than the schema");
        }
        return batch.nodes(nodes);
    }

    private int bufferCount(Encoding field) {
        long count = field.kind().buffers;
        if (field.kind() == Kind.VIEW) {
            ArrowFormatException.within("the number of view columns", views + 1L, batch.variadicBufferCountsLength());
            count += ArrowFormatException.within(
                    "a view's number of buffers", batch.variadicBufferCounts(views++), batch.buffersLength());
        } else if (field.kind() == Kind.SPARSE_UNION || field.kind() == Kind.DENSE_UNION) {
            count += frame.message().version() < MetadataVersion.V5 ? 1 : 0;
        }
        return (int) ArrowFormatException.within(
                "a field's number of buffers", count, (long) batch.buffersLength() - buffers);
    }

    private static List<Encoding> storedChildren(Encoding field) {
        return field.kind() == Kind.DICTIONARY ? List.of() : field.children();
    }

    private void skip(Encoding field) {
        nodes++;
        buffers += bufferCount(field);
        storedChildren(field).forEach(this::skip);
    }

    private Values load(Encoding field) {
        FieldNode node = node();
        nodes++;
        int length = ArrowFormatException.limited(
                "the number of values in column '" + field.column() + "'", node.length(), Integer.MAX_VALUE);
        List<ByteBuffer> own = new ArrayList<>();
        for (int left = bufferCount(field); left > 0; left--) {
            own.add(buffer(batch.buffers(buffers++)));
        }
        List<Values> children = new ArrayList<>();
        for (Encoding child : storedChildren(field)) {
            children.add(load(child));
        }
        return new Values(field, length, node.nullCount(), own, children, dictionaries);
    }

    private ByteBuffer buffer(Buffer buffer) {
        long body = frame.end() - frame.body();
        long length = ArrowFormatException.within("a buffer's length", buffer.length(), body - stored);
        long position = frame.body() + ArrowFormatException.within("a buffer's offset", buffer.offset(), body - length);
        stored += length;
        BodyCompression compression = batch.compression();
        if (compression == null || length == 0) {
            return file.read(position, reserve(length));
        }
        long packed = ArrowFormatException.within("a compressed buffer's length", length - Long.BYTES, body);
        long declared = file.read(position, Long.BYTES).getLong();
        if (declared == UNCOMPRESSED) {
            return file.read(position + Long.BYTES, reserve(packed));
        }
        int size = reserve(declared);
        if (size == 0) {
            return ByteBuffer.allocate(0);
        }
        byte[] source = file.bytes(
                position + Long.BYTES,
                ArrowFormatException.limited("a compressed buffer's length", packed, ArrowLimits.MAX_BATCH_BYTES));
        return ByteBuffer.wrap(decompress(compression, source, size)).order(ByteOrder.LITTLE_ENDIAN);
    }

    private int reserve(long size) {
        bytes += ArrowFormatException.limited("a buffer's decompressed length", size, ArrowLimits.MAX_BATCH_BYTES);
        ArrowFormatException.limited("a batch's decompressed length", bytes, ArrowLimits.MAX_BATCH_BYTES);
        return (int) size;
    }

    /** Memory grows with what the data really yields, so a false length costs nothing. */
    private static byte[] decompress(BodyCompression compression, byte[] packed, int size) {
        boolean lz4 = compression.codec() == CompressionType.LZ4_FRAME;
        if (compression.method() != BodyCompressionMethod.BUFFER
                || !(lz4 || compression.codec() == CompressionType.ZSTD)) {
            throw new ArrowFormatException("compression codec %s, method %s is not supported; write it with LZ4 or ZSTD"
                    .formatted(compression.codec(), compression.method()));
        }
        InputStream source = new ByteArrayInputStream(packed);
        try (InputStream in = lz4
                ? new FramedLZ4CompressorInputStream(source)
                : new ZstdInputStreamNoFinalizer(source, RecyclingBufferPool.INSTANCE)) {
            byte[] plain = in.readNBytes(size);
            if (plain.length != size || in.read() >= 0) {
                throw ArrowFormatException.damaged(
                        "a buffer does not decompress to the " + size + " bytes that it declares");
            }
            return plain;
        } catch (IOException e) {
            throw ArrowFormatException.damaged("a buffer does not decompress (" + e.getMessage() + ")");
        }
    }
}
