package io.ringfire.internal.planner.emit;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.Tape;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.List;

/** Collects steps into sections, and decides which values are stored and which stay fused into their readers. */
public final class Emitter {
    /** Beyond this many full-size inputs, storing a value is cheaper than reading them all again. */
    private static final int MAX_FUSED_PASSES = 2;

    private static final int MAX_FUSED_NODES = 48;

    private final Precision precision;
    private final boolean fused;
    private final List<Plan.Section> sections = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private boolean needsBuckets;
    private String label = "";
    private int buffers;

    Emitter(Precision precision, boolean fused) {
        this.precision = precision;
        this.fused = fused;
    }

    /** Names the steps that follow. */
    public void label(String name) {
        label = name;
    }

    public String label() {
        return label;
    }

    public boolean isFused() {
        return fused;
    }

    public DataType activations() {
        return precision.activations();
    }

    public DataType arithmetic() {
        return precision.arithmetic();
    }

    public Slice temporary(DataType type, long elements) {
        return Slice.of(label + " #" + buffers++, Buffer.Lifetime.STEP, type, elements);
    }

    public Slice activation(Domain domain) {
        return temporary(precision.activations(), domain.points());
    }

    public void add(Step step) {
        steps.add(step);
    }

    public void map(Domain domain, DataType arithmetic, List<MapStep.Store> stores) {
        add(new MapStep(label, domain, arithmetic, stores));
    }

    public void map(Domain domain, View target, Expr value) {
        map(domain, arithmetic(), List.of(new MapStep.Store(target, value)));
    }

    /** Sums over all rows and positions, for each channel. */
    public void sumPerChannel(Domain domain, DataType arithmetic, List<ReduceStep.Sum> sums) {
        if (domain.points() == domain.c()) {
            map(
                    domain,
                    arithmetic,
                    sums.stream()
                            .map(sum -> new MapStep.Store(View.perChannel(sum.target()), sum.term()))
                            .toList());
        } else {
            add(new ReduceStep(label, domain, arithmetic, domain.n(), 0, 1, sums));
        }
    }

    /** Sums over each row's positions, into a new dense [rows, channels]. */
    public Slice sumPerRow(Domain domain, Expr term) {
        Slice sums = temporary(arithmetic(), (long) domain.n() * domain.c());
        sumPerRow(domain, sums, term);
        return sums;
    }

    public void sumPerRow(Domain domain, Slice target, Expr term) {
        add(new ReduceStep(label, domain, arithmetic(), 1, 0, domain.n(), List.of(new ReduceStep.Sum(target, term))));
    }

    /** The value as a dense activation, stored now unless it already is. */
    public Slice store(Value value) {
        return store(value, activations());
    }

    public Slice store(Value value, DataType type) {
        Slice slice = value.stored();
        if (slice == null) {
            slice = temporary(type, value.domain().points());
            map(value.domain(), View.dense(slice, value.domain()), value.expr());
            value.storedIn(slice);
        }
        return slice;
    }

    /** Stores a finished value if fusing it into that many readers would not pay. */
    public void settle(Value value, int readers) {
        if (!fused
                || readers > 1
                || value.passes() > MAX_FUSED_PASSES
                || new Tape(List.of(value.expr())).nodes().size() > MAX_FUSED_NODES) {
            store(value);
        }
    }

    /** Ends the section, unless it is empty. */
    public void cut(boolean nextNeedsBuckets) {
        if (!steps.isEmpty()) {
            sections.add(new Plan.Section(fused ? Fusion.of(steps) : List.copyOf(steps), needsBuckets));
            steps.clear();
            needsBuckets = false;
        }
        needsBuckets |= nextNeedsBuckets;
    }

    public Plan finish() {
        cut(false);
        return Plan.of(sections);
    }
}
