package io.ringfire.internal.weights;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.function.Consumer;

/** Cuts what is written into arrays of one size, and hands each on. Closing hands on the last, shorter one. */
public final class ChunkingStream extends OutputStream {
    private final int chunkBytes;
    private final Consumer<byte[]> chunks;
    private final ByteArrayOutputStream chunk = new ByteArrayOutputStream();

    public ChunkingStream(int chunkBytes, Consumer<byte[]> chunks) {
        this.chunkBytes = chunkBytes;
        this.chunks = chunks;
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, chunkBytes - chunk.size());
            chunk.write(bytes, offset + done, count);
            done += count;
            if (chunk.size() == chunkBytes) {
                handOn();
            }
        }
    }

    private void handOn() {
        byte[] bytes = chunk.toByteArray();
        chunk.reset();
        chunks.accept(bytes);
    }

    @Override
    public void close() {
        if (chunk.size() > 0) {
            handOn();
        }
    }
}
