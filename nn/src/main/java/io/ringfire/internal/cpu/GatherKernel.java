package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.Slice;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** {@link GatherStep}, a slot at a time. */
final class GatherKernel implements Runnable {
    private final GatherStep step;
    private final KernelContext context;
    private final Domain domain;
    private final TypedMemory rows;
    private final TypedMemory picks;
    private final @Nullable TypedMemory scaling;
    private final TypedMemory output;
    private final int pixels;

    GatherKernel(GatherStep step, KernelContext context) {
        this.step = step;
        this.context = context;
        domain = step.domain();
        pixels = domain.h() * domain.w();
        rows = context.memory(step.rows());
        picks = context.memory(step.picks());
        Slice scalingSlice = step.scaling();
        scaling = scalingSlice == null ? null : context.memory(scalingSlice);
        output = context.memory(step.output());
    }

    @Override
    public void run() {
        context.workerPool().share(domain.n(), domain.points(), (worker, from, to) -> {
            int size = pixels * domain.c();
            ThreadScratch threadScratch = context.threadScratches().get(worker);
            float[] image = threadScratch.image(0, size);
            int[] sources = new int[pixels];
            Arrays.setAll(sources, pixel -> pixel);
            for (int slot = from; slot < to; slot++) {
                Arrays.fill(image, 0, size, 0);
                if (pick(slot, GatherStep.ROW) >= 0) {
                    fill(slot, planes(slot, threadScratch), sources, image);
                }
                output.write((long) slot * size, image, 0, size);
            }
        });
    }

    private int pick(int slot, int field) {
        return (int) picks.get((long) slot * GatherStep.PICK_FIELDS + field);
    }

    /** The slot's row as it is stored, but at the domain's height and width. */
    private float[] planes(int slot, ThreadScratch threadScratch) {
        GatherStep.Source source = step.stored();
        int area = source.height() * source.width();
        int size = area * step.channels();
        float[] stored = threadScratch.image(1, size);
        rows.read((long) pick(slot, GatherStep.ROW) * size, stored, 0, size);
        if (step.source() == null) {
            return stored;
        }
        Resampling down = new Resampling(
                pick(slot, GatherStep.BOX_TOP), pick(slot, GatherStep.BOX_HEIGHT), domain.h(), scaling == null);
        Resampling across = new Resampling(
                pick(slot, GatherStep.BOX_LEFT), pick(slot, GatherStep.BOX_WIDTH), domain.w(), scaling == null);
        float[] resized = threadScratch.image(2, pixels * step.channels());
        for (int c = 0; c < step.channels(); c++) {
            Resampling.resize(down, across, stored, c * area, source.width(), resized, c * pixels);
        }
        return resized;
    }

    private void fill(int slot, float[] stored, int[] sources, float[] image) {
        if (step.augment()) {
            findSources(slot, sources);
        }
        for (int c = 0; c < step.channels(); c++) {
            if (scaling == null) {
                copyChannel(stored, sources, c, image);
            } else {
                scaleChannel(
                        stored,
                        sources,
                        c,
                        (float) scaling.get(c),
                        (float) scaling.get((long) step.channels() + c),
                        image);
            }
        }
        if (step.augment() && scaling != null) {
            cut(slot, image);
        }
    }

    private void copyChannel(float[] stored, int[] sources, int c, float[] image) {
        int channels = domain.c();
        for (int pixel = 0; pixel < sources.length; pixel++) {
            image[pixel * channels + c] = stored[c * pixels + sources[pixel]];
        }
    }

    private void scaleChannel(float[] stored, int[] sources, int c, float mean, float factor, float[] image) {
        int channels = domain.c();
        for (int pixel = 0; pixel < sources.length; pixel++) {
            image[pixel * channels + c] = (stored[c * pixels + sources[pixel]] - mean) * factor;
        }
    }

    /** For each pixel, the stored pixel that it shows. */
    private void findSources(int slot, int[] sources) {
        int shiftY = pick(slot, GatherStep.SHIFT_Y);
        int shiftX = pick(slot, GatherStep.SHIFT_X);
        boolean flip = pick(slot, GatherStep.FLIP) != 0;
        int width = domain.w();
        for (int h = 0; h < domain.h(); h++) {
            int line = reflect(h + shiftY, domain.h()) * width;
            for (int w = 0; w < width; w++) {
                sources[h * width + w] = line + reflect((flip ? width - 1 - w : w) + shiftX, width);
            }
        }
    }

    private static int reflect(int coordinate, int length) {
        return coordinate < length ? Math.abs(coordinate) : 2 * (length - 1) - coordinate;
    }

    private void cut(int slot, float[] image) {
        int side = pick(slot, GatherStep.CUT_SIZE);
        int top = pick(slot, GatherStep.CUT_TOP);
        int left = pick(slot, GatherStep.CUT_LEFT);
        int from = Math.max(0, left);
        int to = Math.min(domain.w(), left + side);
        for (int h = Math.max(0, top); from < to && h < Math.min(domain.h(), top + side); h++) {
            Arrays.fill(image, (h * domain.w() + from) * domain.c(), (h * domain.w() + to) * domain.c(), 0);
        }
    }
}
