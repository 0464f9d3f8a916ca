package io.ringfire.internal.weights;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Bytes that are appended, and read back later. Those beyond a limit leave the heap for a temporary file that has no
 * name, so that not even a killed process leaves it behind.
 */
public final class Spool implements ByteSource, AutoCloseable {
    private final long heapBytes;
    private final TreeMap<Long, byte[]> pieces = new TreeMap<>();
    private @Nullable FileChannel file;
    private @Nullable IOException failure;
    private long inHeap;
    private long size;
    private int owners = 1;

    public Spool(long heapBytes) {
        this.heapBytes = heapBytes;
    }

    /** One that needs no closing. */
    public static Spool inHeap() {
        return new Spool(Long.MAX_VALUE);
    }

    public synchronized long size() {
        return size;
    }

    /** Takes the array over. A failure is thrown by the next read, so that a writer in step with other ranks can go on. */
    public synchronized void append(byte[] piece) {
        if (size + piece.length <= heapBytes) {
            pieces.put(size, piece);
            inHeap += piece.length;
        } else if (failure == null) {
            try {
                if (file == null) {
                    file = FileChannel.open(Files.createTempFile("ringfire-state", ""), READ, WRITE, DELETE_ON_CLOSE);
                }
                for (ByteBuffer bytes = ByteBuffer.wrap(piece); bytes.hasRemaining(); ) {
                    file.write(bytes);
                }
            } catch (IOException e) {
                failure = e;
            }
        }
        size += piece.length;
    }

    /** Throws if an append has failed. */
    public synchronized void requireWhole() {
        if (failure != null) {
            throw new UncheckedIOException(
                    "cannot keep a copy of the network's state in java.io.tmpdir, %s: %s"
                            .formatted(System.getProperty("java.io.tmpdir"), failure.getMessage()),
                    failure);
        }
    }

    @Override
    public synchronized void read(long offset, byte[] target) {
        requireWhole();
        Objects.checkFromIndexSize(offset, target.length, size);
        for (ByteBuffer rest = ByteBuffer.wrap(target); rest.hasRemaining(); ) {
            long at = offset + rest.position();
            if (at < inHeap) {
                Map.Entry<Long, byte[]> piece = requireNonNull(pieces.floorEntry(at));
                int start = (int) (at - piece.getKey());
                rest.put(piece.getValue(), start, Math.min(rest.remaining(), piece.getValue().length - start));
            } else {
                try {
                    if (requireNonNull(file).read(rest, at - inHeap) < 0) {
                        throw new EOFException("a temporary file was cut short");
                    }
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
    }

    /** Adds an owner. The file stays until each has closed it. */
    public synchronized Spool retain() {
        owners++;
        return this;
    }

    @Override
    public synchronized void close() {
        try {
            if (--owners == 0 && file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
