package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.TakeStep;
import java.util.Arrays;

/** {@link TakeStep}. In a scatter each worker owns a range of the table's rows, and adds to them in the ids' order. */
final class TakeKernel implements Runnable {
    private final TakeStep step;
    private final KernelContext context;
    private final TypedMemory ids;
    private final TypedMemory table;
    private final TypedMemory taken;

    TakeKernel(TakeStep step, KernelContext context) {
        this.step = step;
        this.context = context;
        ids = context.memory(step.ids());
        table = context.memory(step.table());
        taken = context.memory(step.taken());
    }

    @Override
    public void run() {
        if (step.scatter()) {
            context.workerPool().share(step.rows(), table.elements() + taken.elements(), this::scatter);
        } else {
            context.workerPool().share(step.count(), taken.elements(), this::take);
        }
    }

    private void take(int worker, int from, int to) {
        int width = step.width();
        float[] values = context.threadScratches().get(worker).image(0, width);
        for (long i = from; i < to; i++) {
            long row = step.rowOf(ids.get(i));
            if (row < 0) {
                Arrays.fill(values, 0, width, Float.NaN);
            } else {
                table.read(row * width, values, 0, width);
            }
            taken.write(i * width, values, 0, width);
        }
    }

    private void scatter(int worker, int from, int to) {
        int width = step.width();
        float[] sums = context.threadScratches().get(worker).image(0, Math.max(width, CacheTiling.CAPACITY));
        float[] terms = context.threadScratches().get(worker).image(1, width);
        Arrays.fill(sums, 0, CacheTiling.CAPACITY, 0);
        for (long at = (long) from * width, end = (long) to * width; at < end; at += CacheTiling.CAPACITY) {
            table.write(at, sums, 0, (int) Math.min(CacheTiling.CAPACITY, end - at));
        }
        for (long i = 0; i < step.count(); i++) {
            long row = step.rowOf(ids.get(i));
            if (row >= from && row < to) {
                table.read(row * width, sums, 0, width);
                taken.read(i * width, terms, 0, width);
                FloatTiles.ARITHMETIC.add(terms, sums, width);
                table.write(row * width, sums, 0, width);
            }
        }
    }
}
