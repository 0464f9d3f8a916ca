package io.ringfire.internal.reference;

import io.ringfire.internal.plan.TakeStep;

/** {@link TakeStep}. */
final class Take {
    private Take() {}

    static void run(TakeStep step, SliceValues slices) {
        double[] ids = slices.read(step.ids());
        double[] source = slices.read(step.reads().get(1));
        double[] target = new double[Math.toIntExact(step.writes().get(0).elements())];
        int width = step.width();
        for (int i = 0; i < ids.length; i++) {
            int row = step.rowOf(ids[i]);
            for (int c = 0; c < width; c++) {
                if (!step.scatter()) {
                    target[i * width + c] = row < 0 ? Double.NaN : source[row * width + c];
                } else if (row >= 0) {
                    target[row * width + c] += source[i * width + c];
                }
            }
        }
        slices.write(step.writes().get(0), target);
    }
}
