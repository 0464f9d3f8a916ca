package io.ringfire.internal.cuda.kernel;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Slice;
import java.util.List;

/** A kernel and its arguments: first the operands, then numbers of 64 bits. */
public record KernelLaunch(Kernel kernel, List<Slice> operands, List<Long> numbers) {
    private static final String SCRATCH = "scratch space of a step";

    /** Memory that only the launches of one step use. It belongs to no plan: the program provides it. */
    static Slice scratch(DataType type, long elements) {
        return Slice.of(SCRATCH, Buffer.Lifetime.STEP, type, elements);
    }

    public static boolean isScratch(Slice operand) {
        return operand.buffer().name().equals(SCRATCH);
    }

    public long scratchBytes() {
        return operands.stream()
                .filter(KernelLaunch::isScratch)
                .mapToLong(Slice::bytes)
                .max()
                .orElse(0);
    }
}
