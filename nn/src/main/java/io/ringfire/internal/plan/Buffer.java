package io.ringfire.internal.plan;

import java.util.List;

/**
 * A named run of device memory. Names are unique within a plan.
 *
 * @param contents if any, the fp64 numbers that a lasting buffer starts with
 */
public record Buffer(String name, long bytes, Lifetime lifetime, List<Double> contents) {
    /** How long the contents matter. */
    public enum Lifetime {
        /** Within one run of the plan. It lives in the arena, and holds garbage until a step writes it. */
        STEP,
        /** Across runs, and across plans that name it. It has memory of its own, which starts as zeros. */
        LASTING
    }

    public Buffer(String name, long bytes, Lifetime lifetime) {
        this(name, bytes, lifetime, List.of());
    }
}
