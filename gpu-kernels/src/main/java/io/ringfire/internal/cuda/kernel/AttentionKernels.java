package io.ringfire.internal.cuda.kernel;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MaskStep;
import io.ringfire.internal.plan.Slice;
import java.util.List;

/** The kernel launches of an {@link AttentionStep}: one forward, and two backward. */
final class AttentionKernels {
    private static final int THREADS = 128;
    /** A warp of 32 threads owns 16 tokens. */
    private static final int TOKENS = THREADS / 2;

    private AttentionKernels() {}

    static List<KernelLaunch> launches(AttentionStep step) {
        AttentionStep.Geometry sizes = step.geometry();
        AttentionStep.Inputs inputs = step.inputs();
        AttentionStep.Gradients gradients = step.gradients();
        KernelTemplate ofQueries = template(step, false)
                .operand("own", inputs.queries())
                .operand("others", inputs.keys())
                .operand("other_values", inputs.values());
        if (gradients == null) {
            return List.of(launch(ofQueries.operand("target", step.output()), sizes, sizes.queries()));
        }
        Slice deltas = KernelLaunch.scratch(DataType.F32, step.logTotals().elements());
        ofQueries
                .operand("own_values", gradients.output())
                .operand("output", step.output())
                .operand("deltas", deltas)
                .operand("target", gradients.inputs().queries());
        KernelTemplate ofKeys = template(step, true)
                .operand("own", inputs.keys())
                .operand("own_values", inputs.values())
                .operand("others", inputs.queries())
                .operand("other_values", gradients.output())
                .operand("deltas", deltas)
                .operand("target", gradients.inputs().keys())
                .operand("value_target", gradients.inputs().values());
        return List.of(launch(ofQueries, sizes, sizes.queries()), launch(ofKeys, sizes, sizes.keys()));
    }

    private static KernelTemplate template(AttentionStep step, boolean ownsKeys) {
        AttentionStep.Geometry sizes = step.geometry();
        Slice mask = step.mask();
        AttentionStep.Dropout dropout = step.dropout();
        KernelTemplate source = new KernelTemplate("attention", DataType.F32)
                .fill("forward", step.gradients() == null)
                .fill("owns_keys", ownsKeys)
                .fill("masked", mask != null)
                .fill("dropout", dropout != null)
                .fill("scale", Double.toString(sizes.scale()))
                .fill("boost", Double.toString(dropout == null ? 1 : 1 / (1 - dropout.dropped())))
                .constant("TOKENS", TOKENS)
                .constant("HEADS", sizes.heads())
                .constant("QUERIES", sizes.queries())
                .constant("KEYS", sizes.keys())
                .constant("WIDTH", sizes.width())
                .constant("CAUSAL", sizes.causal())
                .operand("log_totals", step.logTotals());
        if (mask != null) {
            source.operand("mask", mask);
        }
        if (dropout != null) {
            source.operand("picks", dropout.picks())
                    .number("salt", dropout.salt())
                    .constant("PITCH", dropout.pitch())
                    .constant("THRESHOLD", MaskStep.threshold(dropout.dropped()))
                    .constant("PICK_FIELDS", GatherStep.PICK_FIELDS)
                    .constant("KEY", GatherStep.KEY);
        }
        return source;
    }

    private static KernelLaunch launch(KernelTemplate source, AttentionStep.Geometry sizes, int tokens) {
        return source.launch((long) sizes.rows() * sizes.heads() * BlockTiling.ceil(tokens, TOKENS), THREADS);
    }
}
