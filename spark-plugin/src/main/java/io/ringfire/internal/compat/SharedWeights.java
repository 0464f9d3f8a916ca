package io.ringfire.internal.compat;

import io.ringfire.internal.common.Threads;
import io.ringfire.internal.weights.ByteSource;
import io.ringfire.internal.weights.ChunkingStream;
import io.ringfire.internal.weights.Safetensors;
import io.ringfire.internal.weights.Weights;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BroadcastBlockId;
import org.apache.spark.storage.StorageLevel;
import scala.reflect.ClassTag;

/**
 * Weights that tasks can read, without any JVM holding them whole. They travel as a safetensors file in chunks. The first
 * chunk is a broadcast. The others are blocks on disk under that broadcast's id, so Spark removes them with it.
 */
public final class SharedWeights implements Serializable {
    private static final ClassTag<byte[]> BYTES = ScalaInterop.tag(byte[].class);

    private final List<Broadcast<byte[]>> first = new ArrayList<>();
    private long size;

    public SharedWeights(SparkContext context, Weights weights) {
        if (weights.tensors().isEmpty()) {
            return;
        }
        try (OutputStream out = new ChunkingStream(ByteSource.CHUNK_BYTES, chunk -> {
            if (size == 0) {
                first.add(context.broadcast(chunk, BYTES));
            } else {
                store((int) (size / ByteSource.CHUNK_BYTES), chunk);
            }
            size += chunk.length;
        })) {
            Safetensors.write(weights, out);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "cannot put the weights in spark.local.dir for the executors: " + e.getMessage(), e);
        }
    }

    /** {@code onProgress} runs after each chunk that is fetched. */
    public Weights open(Runnable onProgress) {
        ByteSource bytes = ByteSource.fetching(index -> {
            byte[] chunk = index == 0 ? first.get(0).value() : fetch(index);
            onProgress.run();
            return chunk;
        });
        return size == 0 ? Weights.NONE : Safetensors.open(bytes, size, "the weights from the driver");
    }

    private BlockId block(int index) {
        return new BroadcastBlockId(first.get(0).id(), "weights" + index);
    }

    private void store(int index, byte[] chunk) {
        SparkEnv.get().blockManager().putSingle(block(index), chunk, StorageLevel.DISK_ONLY(), true, BYTES);
    }

    /** An executor keeps what it has fetched, for its other tasks and for other executors. */
    private byte[] fetch(int index) {
        BlockManager blocks = SparkEnv.get().blockManager();
        synchronized (SharedWeights.class) {
            scala.collection.Iterator<Object> found = ScalaInterop.toOptional(blocks.get(block(index), BYTES))
                    .orElseThrow(() -> new IllegalStateException("the driver no longer has " + block(index)))
                    .data();
            byte[] chunk = (byte[]) found.next();
            // Reaching the end releases Spark's lock on the block.
            while (found.hasNext()) {
                found.next();
            }
            if (blocks.getStatus(block(index)).isEmpty()) {
                store(index, chunk);
            }
            return chunk;
        }
    }

    /** Frees the storage now. Otherwise Spark does, once nothing refers to this. */
    public void release() {
        if (SparkEnv.get() != null && !SparkEnv.get().isStopped()) {
            Threads.despiteInterrupt(() -> first.forEach(broadcast -> broadcast.destroy(false)));
        }
    }
}
