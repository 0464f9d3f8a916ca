package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MaskStep;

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
        int size = domain.h() * domain.w() * domain.c();
        context.workerPool().share(domain.n(), domain.points(), (worker, from, to) -> {
            float[] kept = context.threadScratches().get(worker).image(0, size);
            for (int slot = from; slot < to; slot++) {
                draw(step.seed((int) picks.get((long) slot * GatherStep.PICK_FIELDS + GatherStep.KEY)), kept);
                mask.write((long) slot * size, kept, 0, size);
            }
        });
    }

    private void draw(int seed, float[] kept) {
        int pixels = step.domain().h() * step.domain().w();
        int width = step.domain().c();
        int threshold = step.threshold();
        for (int pixel = 0; pixel < pixels; pixel++) {
            for (int c = 0; c < width; c++) {
                // The sign bit stands for a comparison whose branch could not be predicted.
                int keep = (threshold - 1 - MaskStep.draw(seed, c * pixels + pixel)) >>> 31;
                kept[pixel * width + c] = c < step.channels() ? keep : 0;
            }
        }
    }
}
