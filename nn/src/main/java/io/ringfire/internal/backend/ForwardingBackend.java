package io.ringfire.internal.backend;

import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.Slice;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongPredicate;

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
    public void tune(ConvolutionStep step, LongPredicate wanted, BiConsumer<Long, Integer> fastest) {
        inner.tune(step, wanted, fastest);
    }

    @Override
    public void useEngines(Map<Long, Integer> engines) {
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
