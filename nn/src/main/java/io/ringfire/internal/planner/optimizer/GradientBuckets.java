package io.ringfire.internal.planner.optimizer;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Emitter;
import io.ringfire.internal.planner.emit.PlanBuilder;
import io.ringfire.internal.planner.layout.PlanOptions;
import io.ringfire.internal.planner.layout.StateLayout;
import java.util.ArrayList;
import java.util.List;

/** Starts the all-reduce of gradients in buckets, as the backward pass finishes them. */
public final class GradientBuckets {
    private final Emitter emit;
    private final Slice sums;
    private final long gradientsStart;
    private final PlanOptions options;
    private final List<Runnable> widenings = new ArrayList<>();
    private long sent;
    private int count;

    public GradientBuckets(PlanBuilder builder, PlanOptions options) {
        this.options = options;
        emit = builder.emit;
        sums = builder.state.sums();
        gradientsStart = sums.elements() - builder.state.gradients().elements();
    }

    public void finishedUpTo(long end) {
        if (end <= sent || (sums.part(sent, end - sent).bytes() < options.bucketBytes() && end < sums.elements())) {
            return;
        }
        // The loss and the statistics always travel whole.
        long narrowFrom = options.bf16Gradients() ? Math.max(sent, gradientsStart) : end;
        if (narrowFrom > sent) {
            send(sums.part(sent, narrowFrom - sent));
        }
        if (end > narrowFrom) {
            Slice wide = sums.part(narrowFrom, end - narrowFrom);
            Slice narrow = emit.temporary(DataType.BF16, wide.elements());
            copy(wide, narrow);
            send(narrow);
            widenings.add(() -> copy(narrow, wide));
        }
        sent = end;
    }

    /** Starts a section in which the sums are those of all replicas. */
    public void await() {
        emit.cut(true);
        emit.label("summed gradients");
        widenings.forEach(Runnable::run);
    }

    private void send(Slice values) {
        emit.add(new ExchangeStep("bucket " + count++, ExchangeStep.Channel.BUCKETS, values));
    }

    private void copy(Slice from, Slice to) {
        Domain flat = StateLayout.lines(from);
        emit.map(flat, View.dense(to, flat), Expr.load(View.dense(from, flat)));
    }
}
