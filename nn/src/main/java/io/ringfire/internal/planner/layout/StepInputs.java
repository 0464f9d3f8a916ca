package io.ringfire.internal.planner.layout;

import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.BadInputException;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.TestTimeAugmentation;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The small values that change between runs of a plan, such as the learning rate and the rows to read. The host fills
 * them in, and sends them to the device in one copy.
 */
@SuppressWarnings("EnumOrdinal") // The positions are never stored.
public final class StepInputs {
    /** The numbers at the start of the buffer. */
    public enum Scalar {
        /** Counted from 1. */
        STEP,
        LEARNING_RATE,
        /** The real rows in the global batch; they fill its first slots. */
        ROWS,
        /** What Adam multiplies its mean by, and the root of its mean square, since both start from zero. */
        MEAN_CORRECTION,
        ROOT_CORRECTION,
        /** Summed over the ranks beside the gradients, so that all see it at the same step. */
        SIGNAL
    }

    /** How many rates there may be beside the run's own; they follow the scalars. */
    static final int SHORT_RATES = 10;

    private static final int HEAD_BYTES = 128;

    private final Slice all;
    private @Nullable ByteBuffer buffer;
    private final int slots;
    private final List<TestTimeAugmentation.Look> looks;

    public StepInputs(int slots) {
        this(slots, TestTimeAugmentation.NONE);
    }

    /** With that many slots for each view. The caller fills the first view's, and {@link #send} the others'. */
    public StepInputs(int slotsOfView, TestTimeAugmentation views) {
        looks = views.looks();
        int most = (Integer.MAX_VALUE - HEAD_BYTES) / (4 * (GatherStep.PICK_FIELDS + 1) * looks.size());
        BadInputException.require(
                slotsOfView <= most,
                "a worker can take at most %d rows in a step, not %d; lower the batch size",
                most,
                slotsOfView);
        slots = slotsOfView * looks.size();
        all = Slice.of(
                "feed", Buffer.Lifetime.LASTING, DataType.U8, HEAD_BYTES + 4L * (GatherStep.PICK_FIELDS + 1) * slots);
    }

    /** Allocated on first use, so that a plan which is then refused for its size has taken no memory. */
    private ByteBuffer bytes() {
        if (buffer == null) {
            buffer = DataType.U8.allocate(all.bytes());
        }
        return buffer;
    }

    public void set(Scalar scalar, double value) {
        bytes().putDouble(8 * scalar.ordinal(), value);
    }

    /** Sets the learning rate of the weights with that {@link UpdateRule#clock}. */
    public void setRate(int clock, double rate) {
        bytes().putDouble(8 * placeOfRate(clock), rate);
    }

    public Expr rate(int clock) {
        return number(placeOfRate(clock));
    }

    private static int placeOfRate(int clock) {
        return clock == 0 ? Scalar.LEARNING_RATE.ordinal() : Scalar.values().length + clock - 1;
    }

    /** Sets the step's number, and what the optimizer derives from that. */
    public void setStep(long step, UpdateRule rule) {
        set(Scalar.STEP, (double) step);
        UpdateRule.Moments moments = rule.moments();
        if (moments != null) {
            set(Scalar.MEAN_CORRECTION, 1 / (1 - StrictMath.pow(moments.beta1(), (double) step)));
            set(Scalar.ROOT_CORRECTION, 1 / Math.sqrt(1 - StrictMath.pow(moments.beta2(), (double) step)));
        }
    }

    /** Sets one of {@link GatherStep}'s fields for a slot. */
    public void pick(int slot, int field, int value) {
        bytes().putInt(HEAD_BYTES + 4 * (slot * GatherStep.PICK_FIELDS + field), value);
    }

    /** Picks {@code count} rows in order, and pads the rest. */
    public void pickRange(int firstRow, int count) {
        for (int slot = 0; slot < slots; slot++) {
            bytes().putInt(tail() + 4 * slot, count - slot);
            pick(slot, GatherStep.ROW, slot < count ? firstRow + slot : -1);
        }
    }

    public void send(Workspace workspace) {
        int each = slots / looks.size();
        int pickBytes = 4 * GatherStep.PICK_FIELDS;
        for (int slot = each; slot < slots; slot++) {
            TestTimeAugmentation.Look look = looks.get(slot / each);
            bytes().put(HEAD_BYTES + slot * pickBytes, bytes(), HEAD_BYTES + slot % each * pickBytes, pickBytes);
            bytes().putInt(tail() + 4 * slot, bytes().getInt(tail() + 4 * (slot % each)));
            pick(slot, GatherStep.SHIFT_Y, look.shift());
            pick(slot, GatherStep.SHIFT_X, look.shift());
            pick(slot, GatherStep.FLIP, look.mirrored() ? 1 : 0);
        }
        workspace.write(all, bytes());
    }

    public Expr load(Scalar scalar) {
        return number(scalar.ordinal());
    }

    private Expr number(int place) {
        return Expr.load(View.scalar(new Slice(all.buffer(), 0, DataType.F64, HEAD_BYTES / 8), place));
    }

    /** For each slot, this rank's real rows from it on. Loading that lets all micro-batches share their kernels. */
    public Slice rowsFrom() {
        return new Slice(all.buffer(), tail(), DataType.I32, slots);
    }

    private int tail() {
        return HEAD_BYTES + 4 * GatherStep.PICK_FIELDS * slots;
    }

    public Slice picks() {
        return new Slice(all.buffer(), HEAD_BYTES, DataType.I32, (long) GatherStep.PICK_FIELDS * slots);
    }
}
