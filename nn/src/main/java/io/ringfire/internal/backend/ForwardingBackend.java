package io.ringfire.internal.backend;

import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Passes every call to another backend, so that a subclass can change a few. */
public abstract class ForwardingBackend implements Backend {
    private final Backend inner;

    protected ForwardingBackend(Backend inner) {
        this.inner = inner;
    }

    @Override
    public String kind() {
        return inner.kind();
    }

    @Override
    public String description() {
        return inner.description();
    }

    @Override
    public List<Precision> precisions() {
        return inner.precisions();
    }

    @Override
    public int channelAlignment(Precision precision) {
        return inner.channelAlignment(precision);
    }

    @Override
    public long availableBytes() {
        return inner.availableBytes();
    }

    @Override
    public Memory allocate(long bytes) {
        return inner.allocate(bytes);
    }

    @Override
    public long workspaceBytes(Plan plan) {
        return inner.workspaceBytes(plan);
    }

    @Override
    public Map<Long, String> tune(Plan plan, Set<Long> known, Runnable onProgress) {
        return inner.tune(plan, known, onProgress);
    }

    @Override
    public void useEngines(Map<Long, String> engines) {
        inner.useEngines(engines);
    }

    @Override
    public Program compile(Plan plan, Function<Slice, Location> locations) {
        return inner.compile(plan, locations);
    }

    @Override
    public void synchronize() {
        inner.synchronize();
    }

    @Override
    public void close() {
        inner.close();
    }
}
