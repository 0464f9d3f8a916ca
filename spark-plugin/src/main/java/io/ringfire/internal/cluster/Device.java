package io.ringfire.internal.cluster;

import io.ringfire.internal.common.MayBeAbsent;
import io.ringfire.internal.cuda.Gpu;
import io.ringfire.internal.plan.Precision;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What one worker computes on: a GPU, or with none the CPU. */
public record Device(@MayBeAbsent @Nullable Gpu gpu, Precision precision) {
    public String kind() {
        return gpu == null ? "cpu" : "cuda";
    }

    public String precisionName() {
        return precision.name().toLowerCase(Locale.ROOT);
    }

    @Override
    public String toString() {
        return gpu == null ? "CPU" : gpu.toString();
    }
}
