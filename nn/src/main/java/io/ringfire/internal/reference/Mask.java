package io.ringfire.internal.reference;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MaskStep;

/** {@link MaskStep}. */
final class Mask {
    private Mask() {}

    static void run(MaskStep step, SliceValues slices) {
        Domain domain = step.domain();
        double[] picks = slices.read(step.picks());
        double[] mask = new double[Math.toIntExact(domain.points())];
        Evaluator.forEach(domain, (n, h, w, c) -> {
            int seed = MaskStep.seed((int) picks[n * GatherStep.PICK_FIELDS + GatherStep.KEY], step.salt());
            int draw = MaskStep.draw(seed, step.place(h, w, c));
            mask[Evaluator.index(domain, n, h, w, c)] = c < step.channels() && draw >= step.threshold() ? 1 : 0;
        });
        slices.write(step.mask(), mask);
    }
}
