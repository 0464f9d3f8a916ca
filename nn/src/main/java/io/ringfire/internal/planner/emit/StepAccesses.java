package io.ringfire.internal.planner.emit;

import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import java.util.List;

/** Caches the slices that a step reads and writes, which are slow to derive from its expressions. */
record StepAccesses(Step step, List<Slice> reads, List<Slice> writes) {
    static StepAccesses of(Step step) {
        return new StepAccesses(step, step.reads(), step.writes());
    }

    /** Whether the order of the two steps matters. */
    boolean conflictsWith(StepAccesses other) {
        return overlap(writes, other.reads) || overlap(writes, other.writes) || overlap(reads, other.writes);
    }

    int operands() {
        return reads.size() + writes.size();
    }

    static boolean overlap(List<Slice> some, List<Slice> others) {
        return some.stream().anyMatch(slice -> others.stream().anyMatch(slice::overlaps));
    }
}
