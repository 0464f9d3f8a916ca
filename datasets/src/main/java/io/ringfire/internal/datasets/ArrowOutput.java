package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.WriteChannel;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowFooter;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.MetadataVersion;

/**
 * Writes rows as an Arrow IPC file. It hands Arrow whole buffers rather than vectors, whose validity bits would add an
 * eighth to every image.
 */
final class ArrowOutput implements AutoCloseable {
    private final ArrowLayout layout;
    private final int batchRows;
    private final BufferAllocator allocator = new RootAllocator();
    private final List<ArrowBuf> values = new ArrayList<>();
    private final List<ArrowBlock> blocks = new ArrayList<>();
    private final ByteArrayOutputStream checksums = new ByteArrayOutputStream();
    private final WriteChannel out;

    /** For each sparse field, where each pending row starts, and then where the last ends. */
    private final Map<Integer, int[]> offsets = new HashMap<>();

    private long rows;
    private int pending;

    /** Takes over the stream. */
    ArrowOutput(OutputStream stream, RowLayout rowLayout, int batchBytes) {
        layout = new ArrowLayout(rowLayout);
        batchRows = Math.max(1, batchBytes / (Long.BYTES + rowLayout.width()));
        out = new WriteChannel(Channels.newChannel(stream));
    }

    void append(long id, byte[] content) throws IOException {
        if (rows == 0) {
            start();
        }
        values.get(0).setLong((long) pending * Long.BYTES, id);
        int offset = 0;
        for (int field = 1; field < layout.fields(); field++) {
            int width = layout.width(field);
            int[] starts = offsets.get(field);
            if (starts == null) {
                values.get(field).setBytes((long) pending * width, content, offset, width);
            } else {
                int used = width;
                while (used > 0 && content[offset + used - 1] == 0) {
                    used--;
                }
                values.get(field).setBytes(starts[pending], content, offset, used);
                starts[pending + 1] = starts[pending] + used;
            }
            offset += width;
        }
        rows++;
        if (++pending == batchRows) {
            writeBatch();
        }
    }

    private void start() throws IOException {
        for (int field = 0; field < layout.fields(); field++) {
            values.add(allocator.buffer(layout.capacity(field, batchRows)));
            if (layout.isSparse(field)) {
                offsets.put(field, new int[batchRows + 1]);
            }
        }
        out.write(ArrowLayout.MAGIC.getBytes(UTF_8));
        out.align();
        MessageSerializer.serialize(out, layout.schema());
    }

    private void writeBatch() throws IOException {
        List<ArrowFieldNode> nodes = new ArrayList<>();
        List<ArrowBuf> buffers = new ArrayList<>();
        for (int field = 0; field < layout.fields(); field++) {
            for (int length : layout.nodeLengths(field)) {
                nodes.add(new ArrowFieldNode((long) pending * length, 0));
                buffers.add(allocator.getEmpty());
            }
            ArrowBuf buffer = values.get(field);
            int[] starts = offsets.get(field);
            int bytes = starts == null ? pending * layout.width(field) : prependOffsets(buffer, starts);
            int head = starts == null ? 0 : ArrowLayout.offsetBytes(pending);
            if (starts != null) {
                buffers.add(buffer.slice(0, head));
            }
            buffers.add(buffer.slice(head, bytes - head));
            for (int at = 0; at < layout.capacity(field, pending); at += ArrowLayout.PAGE_BYTES) {
                int checksum = at < bytes
                        ? ArrowLayout.checksum(buffer.nioBuffer(at, Math.min(ArrowLayout.PAGE_BYTES, bytes - at)))
                        : 0;
                checksums.writeBytes(ByteBuffer.allocate(Integer.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(checksum)
                        .array());
            }
        }
        try (ArrowRecordBatch batch = new ArrowRecordBatch(pending, nodes, buffers)) {
            blocks.add(MessageSerializer.serialize(out, batch));
        }
        pending = 0;
    }

    /** Lays a sparse field out as it will lie in the file, and returns its bytes. */
    private int prependOffsets(ArrowBuf buffer, int[] starts) {
        int head = ArrowLayout.offsetBytes(pending);
        byte[] whole = new byte[head + starts[pending]];
        RowLayout.view(whole).asIntBuffer().put(starts, 0, pending + 1);
        buffer.getBytes(0, whole, head, starts[pending]);
        buffer.setBytes(0, whole);
        return whole.length;
    }

    /** Ends a file that has rows, and returns the checksum of its footer. */
    long finish() throws IOException {
        if (pending > 0) {
            writeBatch();
        }
        // The end-of-stream marker.
        out.writeIntLittleEndian(MessageSerializer.IPC_CONTINUATION_TOKEN);
        out.writeIntLittleEndian(0);
        Map<String, String> metadata = new LinkedHashMap<>();
        metadata.put(ArrowLayout.ROWS_KEY, Long.toString(rows));
        metadata.put(ArrowLayout.BATCH_ROWS_KEY, Integer.toString(batchRows));
        metadata.put(ArrowLayout.CHECKSUMS_KEY, Base64.getEncoder().encodeToString(checksums.toByteArray()));
        ByteBuffer footer = WriteChannel.serialize(
                new ArrowFooter(layout.schema(), List.of(), blocks, metadata, MetadataVersion.V5));
        long checksum = Integer.toUnsignedLong(ArrowLayout.checksum(footer));
        int length = footer.remaining();
        out.write(footer);
        out.writeIntLittleEndian(length);
        out.write(ArrowLayout.MAGIC.getBytes(UTF_8));
        return checksum;
    }

    long bytesWritten() {
        return out.getCurrentPosition();
    }

    /** Closes the stream. The allocator throws if any of its memory has leaked. */
    @Override
    public void close() throws IOException {
        try (allocator;
                out) {
            values.forEach(ArrowBuf::close);
            values.clear();
        }
    }
}
