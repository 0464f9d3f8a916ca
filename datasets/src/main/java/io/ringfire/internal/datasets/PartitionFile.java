package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.vector.ipc.message.ArrowBlock;
import org.apache.arrow.vector.ipc.message.ArrowFooter;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Reads byte ranges of one partition directly from its file, and verifies each page. The manifest holds the footer's
 * checksum, and the footer holds the pages' checksums. It uses no Arrow memory.
 */
final class PartitionFile {
    /** The most that one read takes. */
    static final int READ_BYTES = 64 * ArrowLayout.PAGE_BYTES;

    static final String REMEDY = "restore it, or convert the data again";

    private static final int TAIL_BYTES = Integer.BYTES + ArrowLayout.MAGIC.length();
    /** Enough for the footer of most files, which then takes one read. */
    private static final int END_BYTES = 16 << 10;

    private static final int MAX_METADATA_BYTES = 256 << 20;

    private final OpenFiles streams;
    private final Path path;
    private final ArrowLayout layout;
    private final Partition partition;
    private final List<ArrowBlock> blocks;
    private final int batchRows;
    private final IntBuffer checksums;

    /** Where a field of a record batch lies in the file. */
    private record Extent(long start, int bytes) {}

    /** For each record batch that has been touched, each field's. */
    private final Extent[][] extents;

    PartitionFile(FileSystem fs, OpenFiles streams, Path folder, ArrowLayout layout, Partition partition) {
        this.streams = streams;
        this.path = new Path(folder, partition.file());
        this.layout = layout;
        this.partition = partition;
        checkSize(path, Storage.status(fs, path).orElse(null), partition);
        ByteBuffer footerBytes = readFooter();
        ArrowFooter footer;
        long rows;
        try {
            footer = new ArrowFooter(Footer.getRootAsFooter(footerBytes));
            Map<String, String> metadata = footer.getMetaData();
            rows = Long.parseLong(metadata.getOrDefault(ArrowLayout.ROWS_KEY, ""));
            batchRows = Integer.parseInt(metadata.getOrDefault(ArrowLayout.BATCH_ROWS_KEY, ""));
            checksums = littleEndian(Base64.getDecoder().decode(metadata.getOrDefault(ArrowLayout.CHECKSUMS_KEY, "")))
                    .asIntBuffer();
        } catch (RuntimeException e) {
            throw new DataException(path + " has no footer of a Ringfire partition; " + REMEDY, e);
        }
        if (!footer.getSchema().getFields().equals(layout.schema().getFields())) {
            throw bad(
                    path,
                    "has columns " + describe(footer.getSchema()) + " but the manifest says "
                            + describe(layout.schema()));
        }
        if (rows != partition.rows()) {
            throw bad(path, "has " + rows + " rows but the manifest says " + partition.rows());
        }
        blocks = footer.getRecordBatches();
        checkBatches();
        extents = new Extent[blocks.size()][];
    }

    static void checkSize(Path path, @Nullable FileStatus status, Partition partition) {
        if (status == null || !status.isFile()) {
            throw bad(path, "is missing");
        }
        if (status.getLen() != partition.bytes()) {
            throw bad(
                    path,
                    "is %s: it has %s bytes but the manifest says %s"
                            .formatted(
                                    status.getLen() < partition.bytes() ? "truncated" : "altered",
                                    status.getLen(),
                                    partition.bytes()));
        }
    }

    private byte[] bytes(long position, int length) {
        try {
            return streams.read(path, position, length);
        } catch (IOException e) {
            throw Storage.failure("read", path, e);
        }
    }

    private ByteBuffer readFooter() {
        long end = partition.bytes() - TAIL_BYTES;
        int before = (int) Math.min(END_BYTES, end);
        byte[] last = end > 0 ? bytes(end - before, before + TAIL_BYTES) : new byte[TAIL_BYTES];
        byte[] tail = Arrays.copyOfRange(last, last.length - TAIL_BYTES, last.length);
        int length = littleEndian(tail).getInt();
        String magic = new String(tail, Integer.BYTES, ArrowLayout.MAGIC.length(), UTF_8);
        if (!magic.equals(ArrowLayout.MAGIC) || length < 1 || length > Math.min(end, MAX_METADATA_BYTES)) {
            throw bad(path, "is altered: it does not end as an Arrow file does");
        }
        ByteBuffer footer = littleEndian(
                length <= before ? Arrays.copyOfRange(last, before - length, before) : bytes(end - length, length));
        long checksum = Integer.toUnsignedLong(ArrowLayout.checksum(footer));
        if (checksum != partition.checksum()) {
            throw bad(
                    path, "is altered: its checksum is " + checksum + " but the manifest says " + partition.checksum());
        }
        return footer;
    }

    private void checkBatches() {
        long rowBytes =
                IntStream.range(0, layout.fields()).mapToLong(layout::width).sum();
        long leastRowBytes = IntStream.range(0, layout.fields())
                .mapToLong(field -> layout.isSparse(field) ? Integer.BYTES : layout.width(field))
                .sum();
        boolean sound = batchRows > 0
                && batchRows * rowBytes <= 2L * RowLayout.MAX_WIDTH
                && partition.rows() <= partition.bytes() / leastRowBytes
                && blocks.size() == (partition.rows() + batchRows - 1) / batchRows
                && checksums.limit()
                        == (blocks.size() - 1L) * layout.pages(layout.fields(), batchRows)
                                + layout.pages(layout.fields(), rowsOf(blocks.size() - 1));
        for (ArrowBlock block : blocks) {
            sound &= block.getMetadataLength() > Long.BYTES
                    && block.getMetadataLength() <= MAX_METADATA_BYTES
                    && block.getOffset() >= 0
                    && block.getOffset() <= partition.bytes() - block.getMetadataLength();
        }
        if (!sound) {
            throw bad(
                    path,
                    "declares record batches that do not fit %s rows in %s bytes"
                            .formatted(partition.rows(), partition.bytes()));
        }
    }

    int batchRows() {
        return batchRows;
    }

    private int rowsOf(int batch) {
        return (int) Math.min(batchRows, partition.rows() - (long) batch * batchRows);
    }

    /** Puts one field of a range of this file's rows into target. */
    void read(int field, long firstRow, int count, ByteBuffer target) {
        int width = layout.width(field);
        for (long row = firstRow, end = firstRow + count; row < end; ) {
            int batch = (int) (row / batchRows);
            int from = (int) (row % batchRows);
            int rows = (int) Math.min(end - row, rowsOf(batch) - from);
            if (layout.isSparse(field)) {
                readSparse(batch, field, from, rows, target);
            } else {
                readPages(batch, field, from * width, (from + rows) * width, target);
            }
            row += rows;
        }
    }

    private void readSparse(int batch, int field, int from, int rows, ByteBuffer target) {
        ByteBuffer offsetBytes = littleEndian(new byte[(rows + 1) * Integer.BYTES]);
        readPages(batch, field, from * Integer.BYTES, (from + rows + 1) * Integer.BYTES, offsetBytes);
        IntBuffer offsets = offsetBytes.flip().asIntBuffer();
        int head = ArrowLayout.offsetBytes(rowsOf(batch));
        ByteBuffer values = ByteBuffer.allocate(offsets.get(rows) - offsets.get(0));
        readPages(batch, field, head + offsets.get(0), head + offsets.get(rows), values);
        if (values.hasRemaining()) {
            throw alteredHeader(batch, null);
        }
        byte[] zeros = new byte[layout.width(field)];
        for (int row = 0; row < rows; row++) {
            int used = offsets.get(row + 1) - offsets.get(row);
            target.put(values.array(), offsets.get(row) - offsets.get(0), used).put(zeros, used, zeros.length - used);
        }
    }

    private void readPages(int batch, int field, int from, int to, ByteBuffer target) {
        int page = ArrowLayout.PAGE_BYTES;
        Extent extent = extents(batch)[field];
        int firstChecksum = batch * layout.pages(layout.fields(), batchRows) + layout.pages(field, rowsOf(batch));
        int end = Math.min((to + page - 1) / page * page, extent.bytes());
        for (int at = from / page * page; at < end; at += READ_BYTES) {
            int length = Math.min(READ_BYTES, end - at);
            byte[] pages = bytes(extent.start() + at, length);
            for (int i = 0; i < length; i += page) {
                int checksum = ArrowLayout.checksum(ByteBuffer.wrap(pages, i, Math.min(page, length - i)));
                if (checksum != checksums.get(firstChecksum + (at + i) / page)) {
                    long row = (long) batch * batchRows + (at + i) / layout.width(field);
                    throw bad(
                            path,
                            "is altered: column '%s' fails its checksum at or soon after row %s"
                                    .formatted(layout.name(field), row));
                }
            }
            int skip = Math.max(0, from - at);
            target.put(pages, skip, Math.min(length, to - at) - skip);
        }
    }

    private synchronized Extent[] extents(int batch) {
        if (extents[batch] == null) {
            byte[] header =
                    bytes(blocks.get(batch).getOffset(), blocks.get(batch).getMetadataLength());
            try {
                extents[batch] = parseExtents(batch, header);
            } catch (IndexOutOfBoundsException e) {
                throw alteredHeader(batch, e);
            }
        }
        return extents[batch];
    }

    /** No checksum covers a header, but values that are read from a wrong place fail theirs. */
    private Extent[] parseExtents(int batch, byte[] header) {
        // The message follows a continuation marker and its length.
        Message message = Message.getRootAsMessage(littleEndian(header).position(2 * Integer.BYTES));
        int[] indices = layout.valueBuffers();
        if (message.headerType() != MessageHeader.RecordBatch
                || !(message.header(new RecordBatch()) instanceof RecordBatch records)
                || records.length() != rowsOf(batch)
                || records.buffersLength() != indices[indices.length - 1] + 1) {
            throw alteredHeader(batch, null);
        }
        long body = blocks.get(batch).getOffset() + header.length;
        Extent[] found = new Extent[indices.length];
        for (int field = 0; field < found.length; field++) {
            Buffer buffer = records.buffers(indices[field]);
            int head = layout.isSparse(field) ? ArrowLayout.offsetBytes(rowsOf(batch)) : 0;
            long most = records.length() * layout.width(field);
            if ((layout.isSparse(field) ? buffer.length() < 0 || buffer.length() > most : buffer.length() != most)
                    || buffer.offset() < head
                    || buffer.offset() > partition.bytes() - body - buffer.length()) {
                throw alteredHeader(batch, null);
            }
            found[field] = new Extent(body + buffer.offset() - head, head + (int) buffer.length());
        }
        return found;
    }

    private DataException alteredHeader(int batch, @Nullable Throwable cause) {
        return new DataException(
                path + " is altered: the header of record batch " + batch + " is wrong; " + REMEDY, cause);
    }

    private static List<String> describe(Schema schema) {
        return schema.getFields().stream()
                .map(field -> field + field.getMetadata().getOrDefault("ARROW:extension:metadata", ""))
                .toList();
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static DataException bad(Path path, String problem) {
        return new DataException(path + " " + problem + "; " + REMEDY);
    }
}
