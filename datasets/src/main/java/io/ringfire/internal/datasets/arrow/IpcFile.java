package io.ringfire.internal.datasets.arrow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.datasets.Storage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.arrow.flatbuf.Block;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.Schema;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** The framing of one Arrow file or stream: its schema, its footer if it has one, and its messages. */
final class IpcFile implements AutoCloseable {
    private static final String MAGIC = "ARROW1";
    private static final int HEAD_BYTES = 8;
    private static final int TAIL_BYTES = Integer.BYTES + MAGIC.length();
    private static final int BLOCK_BYTES = 24;
    private static final int CONTINUATION = -1;

    private final Path path;
    private final long length;
    private final FSDataInputStream in;
    private final SchemaParser.Parsed schema;
    private final @Nullable Footer footer;
    private final long firstMessage;

    /** A message, and where its body lies in the file. */
    record Frame(Message message, long body, long end) {}

    IpcFile(Configuration conf, Path path, long length) {
        this.path = path;
        this.length = length;
        try {
            in = Storage.of(conf, path).open(path);
        } catch (IOException e) {
            throw Storage.failure("read", path, e);
        }
        try {
            String head = new String(bytes(0, (int) Math.min(length, HEAD_BYTES)), ISO_8859_1);
            if (head.startsWith(MAGIC)) {
                footer = readFooter();
                schema = SchemaParser.parse(ArrowFormatException.present("the schema", footer.schema()));
                firstMessage = HEAD_BYTES;
            } else {
                checkStream(head);
                Frame first = ArrowFormatException.present("the schema", frame(0));
                if (first.message().headerType() != MessageHeader.Schema) {
                    throw ArrowFormatException.damaged("it does not start with a schema");
                }
                footer = null;
                schema = SchemaParser.parse((Schema) ArrowFormatException.present(
                        "the schema", first.message().header(new Schema())));
                firstMessage = first.end();
            }
        } catch (RuntimeException e) {
            try {
                in.close();
            } catch (IOException closing) {
                e.addSuppressed(closing);
            }
            throw e;
        }
    }

    private void checkStream(String head) {
        if (head.startsWith("PAR1")) {
            throw new ArrowFormatException("it is a Parquet file, not Arrow; read it as Parquet");
        }
        if (head.startsWith("FEA1")) {
            throw new ArrowFormatException("Feather version 1 is not supported; write it again as version 2");
        }
        int first = length < HEAD_BYTES ? 0 : read(0, Integer.BYTES).getInt();
        if (first != CONTINUATION && (first <= 0 || first > length)) {
            throw new ArrowFormatException(
                    "it is not an Arrow file or stream; check the path, or move this file out of the folder");
        }
    }

    private Footer readFooter() {
        long end = length - TAIL_BYTES;
        if (end < HEAD_BYTES || !new String(bytes(end + Integer.BYTES, MAGIC.length()), ISO_8859_1).equals(MAGIC)) {
            throw new ArrowFormatException("it is truncated: it starts as an Arrow file but has no footer; restore it");
        }
        int size = ArrowFormatException.limited(
                "the footer's length", read(end, Integer.BYTES).getInt(), ArrowLimits.MAX_METADATA_BYTES);
        ArrowFormatException.within("the footer's length", size, end - HEAD_BYTES);
        Footer parsed = Footer.getRootAsFooter(read(end - size, size));
        ArrowFormatException.within("the number of dictionaries", parsed.dictionariesLength(), size / BLOCK_BYTES);
        ArrowFormatException.within("the number of record batches", parsed.recordBatchesLength(), size / BLOCK_BYTES);
        return parsed;
    }

    SchemaParser.Parsed schema() {
        return schema;
    }

    /** Null for a stream. */
    @Nullable
    Footer footer() {
        return footer;
    }

    /** Where a stream continues after its schema. */
    long firstMessage() {
        return firstMessage;
    }

    /** The message that a footer points at. */
    Frame frame(Block block, byte type) {
        Frame frame = ArrowFormatException.present("a message that the footer lists", frame(block.offset()));
        if (frame.message().headerType() != type || frame.body() != block.offset() + block.metaDataLength()) {
            throw ArrowFormatException.damaged("the footer does not match the message at byte " + block.offset());
        }
        return frame;
    }

    /** The message at a position, or null at the end of a stream. Before Arrow 0.15, there was no continuation mark. */
    @Nullable
    Frame frame(long position) {
        if (position == length) {
            return null;
        }
        int size = read(position, Integer.BYTES).getInt();
        long start = position + Integer.BYTES;
        if (size == CONTINUATION) {
            size = read(start, Integer.BYTES).getInt();
            start += Integer.BYTES;
        }
        if (size == 0) {
            if (start != length) {
                throw new ArrowFormatException(
                        "%s bytes follow the end of the stream; restore it, or keep each stream in its own file"
                                .formatted(length - start));
            }
            return null;
        }
        ArrowFormatException.limited("the length of a message's metadata", size, ArrowLimits.MAX_METADATA_BYTES);
        Message message = Message.getRootAsMessage(read(start, size));
        if (message.version() < MetadataVersion.V4 || message.version() > MetadataVersion.V5) {
            throw new ArrowFormatException(
                    "metadata version %s is not supported, only 4 and 5 (Arrow 0.8 onwards); write it again"
                            .formatted(message.version() + 1));
        }
        for (int i = 0;
                i
                        < ArrowFormatException.within(
                                "the number of a message's keys", message.customMetadataLength(), size / 4);
                i++) {
            if (ByteBuffer.wrap("ARROW:experimental_compression".getBytes(UTF_8))
                    .equals(message.customMetadata(i).keyAsByteBuffer())) {
                throw new ArrowFormatException(
                        "Arrow 0.17's experimental compression is not supported; write it again with a later version");
            }
        }
        long body = start + size;
        return new Frame(
                message,
                body,
                body
                        + ArrowFormatException.within(
                                "the length of a message's body", message.bodyLength(), length - body));
    }

    ByteBuffer read(long position, int size) {
        return ByteBuffer.wrap(bytes(position, size)).order(ByteOrder.LITTLE_ENDIAN);
    }

    byte[] bytes(long position, int size) {
        ArrowFormatException.within("a position", position, length);
        ArrowFormatException.within("the length of the part at byte " + position, size, length - position);
        byte[] bytes = new byte[size];
        try {
            if (size > 0) {
                in.seek(position);
                in.readFully(bytes);
            }
        } catch (IOException e) {
            throw Storage.failure("read", path, e);
        }
        return bytes;
    }

    @Override
    public void close() {
        try {
            in.close();
        } catch (IOException e) {
            throw Storage.failure("close", path, e);
        }
    }
}
