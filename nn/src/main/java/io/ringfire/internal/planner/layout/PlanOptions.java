package io.ringfire.internal.planner.layout;

import java.io.Serializable;

/**
 * The choices that do not change the mathematics.
 *
 * @param fused false stores every layer's output and gradient, which is slower
 * @param bucketBytes a bucket of gradients leaves for the ring once it has grown to this size
 * @param checked false leaves out the search for NaN, so that a benchmark can tell what it costs
 * @param bf16Gradients whether the ring sums gradients in bf16, which halves its bytes
 * @param recomputeAboveBytes a step that would take more memory spends some traffic on {@code Recomputation}
 */
public record PlanOptions(
        boolean fused, long bucketBytes, boolean checked, boolean bf16Gradients, long recomputeAboveBytes)
        implements Serializable {
    public static final PlanOptions DEFAULT = new PlanOptions(true, 4L << 20, true);

    public PlanOptions(boolean fused, long bucketBytes, boolean checked) {
        this(fused, bucketBytes, checked, false, 1L << 30);
    }

    public PlanOptions withChecks(boolean on) {
        return new PlanOptions(fused, bucketBytes, on, bf16Gradients, recomputeAboveBytes);
    }

    public PlanOptions withBf16Gradients(boolean on) {
        return new PlanOptions(fused, bucketBytes, checked, on, recomputeAboveBytes);
    }
}
