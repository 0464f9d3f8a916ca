package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MaskStep;
import java.util.stream.IntStream;

/** {@link MaskStep}, a slot at a time. */
final class MaskKernel implements Runnable {
    private final MaskStep step;
    private final KernelContext context;
    private final TypedMemory picks;
    private final TypedMemory mask;

    MaskKernel(MaskStep step, KernelContext context) {
        this.step = step;
        this.context = context;
        picks = context.memory(step.picks());
        mask = context.memory(step.mask());
    }

    @Override
    public void run() {
        Domain domain = step.domain();
        int pixels = domain.h() * domain.w();
        context.workerPool().share(domain.n(), domain.points(), (worker, from, to) -> {
            int[] moves = IntStream.range(0, step.channels())
                    .map(c -> MaskStep.spread(step.place(0, 0, c)))
                    .toArray();
            int[] kept = new int[moves.length];
            int lines = Math.max(1, CacheTiling.CAPACITY / domain.c());
            byte[] bytes = new byte[lines * domain.c()];
            for (long slot = from; slot < to; slot++) {
                int seed = MaskStep.seed((int) picks.get(slot * GatherStep.PICK_FIELDS + GatherStep.KEY), step.salt());
                for (int first = 0; first < pixels; first += lines) {
                    int count = Math.min(lines, pixels - first);
                    for (int i = 0; i < count; i++) {
                        draw(
                                seed
                                        + MaskStep.spread(
                                                step.place((first + i) / domain.w(), (first + i) % domain.w(), 0)),
                                moves,
                                step.threshold(),
                                kept);
                        narrow(kept, bytes, i * domain.c());
                    }
                    mask.write((slot * pixels + first) * domain.c(), bytes, count * domain.c());
                }
            }
        });
    }

    /** Integer arithmetic alone, which Java 17 vectorises. The sign bit stands for a comparison. */
    private static void draw(int start, int[] moves, int threshold, int[] kept) {
        for (int c = 0; c < kept.length; c++) {
            kept[c] = (threshold - 1 - (MaskStep.mix(start + moves[c]) >>> 8)) >>> 31;
        }
    }

    private static void narrow(int[] kept, byte[] bytes, int start) {
        for (int c = 0; c < kept.length; c++) {
            bytes[start + c] = (byte) kept[c];
        }
    }
}
