package io.ringfire.internal.reference;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.MatmulStep;

/** {@link MatmulStep}. */
final class Matmul {
    private Matmul() {}

    static void run(MatmulStep step, SliceValues slices) {
        double[] a = slices.read(step.a().slice());
        double[] b = slices.read(step.b().slice());
        Evaluator.forEach(new Domain(step.outer(), step.inner(), step.m(), step.n()), (outer, inner, row, column) -> {
            double sum = 0;
            for (int i = 0; i < step.k(); i++) {
                sum += a[(int) step.a().index(outer, inner, row, i)]
                        * b[(int) step.b().index(outer, inner, i, column)];
            }
            slices.put(step.c().slice(), step.c().index(outer, inner, row, column), sum);
        });
    }
}
