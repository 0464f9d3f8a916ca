package io.ringfire.internal.weights;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntFunction;

/** Bytes that can be read at any offset, wherever they lie. */
public interface ByteSource {
    /** The most that is moved at once. G1 gives an array of twice this size a region of its own, in a small heap. */
    int PIECE_BYTES = 256 << 10;

    /** The size of a chunk in storage, where each fetch has a cost. */
    int CHUNK_BYTES = 4 << 20;

    /** Fills the target with the bytes from that offset on. */
    void read(long offset, byte[] target);

    /** As a little-endian buffer. */
    default ByteBuffer read(long offset, int length) {
        byte[] bytes = new byte[length];
        read(offset, bytes);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The bytes from {@code start} on. */
    default ByteSource from(long start) {
        return (offset, target) -> read(start + offset, target);
    }

    /** Joins chunks, all but the last of which have {@code chunkBytes}. */
    static ByteSource joining(int chunkBytes, IntFunction<byte[]> chunks) {
        return (offset, target) -> {
            for (int done = 0; done < target.length; ) {
                int start = (int) ((offset + done) % chunkBytes);
                int length = Math.min(chunkBytes - start, target.length - done);
                System.arraycopy(chunks.apply((int) ((offset + done) / chunkBytes)), start, target, done, length);
                done += length;
            }
        };
    }

    /** Joins chunks of {@link #CHUNK_BYTES} that are slow to fetch, and keeps the last few. For one thread at a time. */
    static ByteSource fetching(IntFunction<byte[]> chunks) {
        Map<Integer, byte[]> recent = new LinkedHashMap<>(8, 1, true);
        return joining(CHUNK_BYTES, index -> {
            byte[] chunk = recent.computeIfAbsent(index, chunks::apply);
            if (recent.size() > 4) {
                recent.remove(recent.keySet().iterator().next());
            }
            return chunk;
        });
    }
}
