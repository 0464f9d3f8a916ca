package io.ringfire.internal.cpu;

import io.ringfire.internal.backend.Location;
import io.ringfire.internal.plan.Slice;
import java.util.List;
import java.util.function.Function;

/** What the kernels of one program share: the worker pool, scratch memory, and oneDNN's primitives. */
record KernelContext(
        WorkerPool workerPool,
        List<ThreadScratch> threadScratches,
        SharedScratch scratch,
        Primitives primitives,
        Function<Slice, Location> locations) {
    TypedMemory memory(Slice slice) {
        return TypedMemory.of(slice, locations.apply(slice));
    }

    /** State that each worker needs its own copy of, by worker. */
    <T> List<T> forEachWorker(Function<ThreadScratch, T> state) {
        return threadScratches.stream().map(state).toList();
    }
}
