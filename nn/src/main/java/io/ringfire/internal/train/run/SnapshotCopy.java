package io.ringfire.internal.train.run;

import io.ringfire.internal.weights.Spool;
import java.util.List;

/** A snapshot whose tensors no longer need the device. Any one thread may read them, until it closes the copy. */
public record SnapshotCopy(Snapshot snapshot, List<Spool> storage) implements AutoCloseable {
    @Override
    public void close() {
        storage.forEach(Spool::close);
    }
}
