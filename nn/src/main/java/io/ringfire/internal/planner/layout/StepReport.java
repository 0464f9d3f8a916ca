package io.ringfire.internal.planner.layout;

import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Slice;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/**
 * The results that a plan leaves for the host. A training step reports on the global batch, and an evaluation on this
 * rank's rows.
 *
 * @param faultStep the first step that met a non-finite value, or 0. Once set it stays, and no update happens
 */
public record StepReport(Totals totals, double signal, long faultStep) {
    public static final int LOSS = 0;
    public static final int FIRST = 1;
    public static final int SECOND = 2;
    public static final int WEIGHT = 3;
    public static final int COUNT = 4;

    /** The {@link Totals} come before it. */
    public static final int SIGNAL = 5;

    public static final int FAULT = 6;

    public static final Slice SLICE = Slice.of("report", Buffer.Lifetime.LASTING, DataType.F64, FAULT + 1);

    /** Where an evaluation leaves the sums of a metric's counts. */
    public static Slice counts(HeldOutMetric metric, int classes) {
        return Slice.of(metric.key(), Buffer.Lifetime.LASTING, DataType.F64, (long) classes * metric.width());
    }

    /** Clears the fault, so that a replay can show whether it comes again. */
    public static void clear(Workspace workspace) {
        workspace.write(SLICE, SLICE.type().allocate(SLICE.elements()));
    }

    /** Queues a read of the last run's report; the supplier waits for it. */
    public static Supplier<StepReport> request(Workspace workspace) {
        ByteBuffer bytes = SLICE.type().allocate(SLICE.elements());
        Memory.Pending pending = workspace.read(SLICE, bytes);
        return () -> {
            pending.await();
            double[] values = SLICE.type().decode(bytes);
            return new StepReport(Totals.of(values), values[SIGNAL], (long) values[FAULT]);
        };
    }
}
