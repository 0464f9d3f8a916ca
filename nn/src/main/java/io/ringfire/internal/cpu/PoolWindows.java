package io.ringfire.internal.cpu;

import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Pooling;

/**
 * Index tables for pooling a block of dense rows. For each position in the window, a table maps each output pixel to
 * the input pixel that it reads. Padding is one extra pixel after the block's input.
 */
final class PoolWindows {
    /** The elements of one row. */
    final int inputSize;

    final int outputSize;
    final int run;

    /** The most outputs, in whole runs, that fit a tile. */
    final int stride;

    /** Where the run of padding starts. */
    final int padding;

    private final int[][] starts;

    PoolWindows(Pooling pooling, int rows) {
        Domain input = pooling.input();
        Domain output = pooling.output();
        inputSize = Math.toIntExact(input.points() / input.n());
        outputSize = Math.toIntExact(output.points() / output.n());
        int longest = Math.min(input.c(), CacheTiling.CAPACITY);
        while (input.c() % longest != 0) {
            longest--;
        }
        run = longest >= TileAccess.MIN_RUN ? longest : 1;
        stride = CacheTiling.CAPACITY / run * run;
        padding = rows * inputSize;
        starts = new int[pooling.windowArea()][rows * outputSize / run];
        Window down = pooling.height();
        Window across = pooling.width();
        for (int position = 0; position < starts.length; position++) {
            for (int i = 0; i < starts[position].length; i++) {
                int pixel = i * run / input.c();
                int n = pixel / output.w() / output.h();
                int h = pixel / output.w() % output.h() * down.stride() - down.padding() + position / across.size();
                int w = pixel % output.w() * across.stride() - across.padding() + position % across.size();
                boolean inside = h >= 0 && h < input.h() && w >= 0 && w < input.w();
                starts[position][i] =
                        inside ? n * inputSize + (h * input.w() + w) * input.c() + i * run % input.c() : padding;
            }
        }
    }

    int positions() {
        return starts.length;
    }

    /** The input that one output meets at a position; {@link #padding} or more if there is none. */
    int input(int position, int output) {
        return starts[position][output / run] + output % run;
    }

    /** Copies what {@code size} outputs, from {@code first} on, meet at a position. */
    void gather(float[] input, int position, int first, int size, float[] target) {
        FloatTiles.ARITHMETIC.gather(input, starts[position], first / run, size / run, run, target);
    }

    /** The transpose of {@link #gather}. */
    void scatterAdd(float[] values, int position, int first, int size, float[] input) {
        for (int i = 0; i < size / run; i++) {
            int start = starts[position][first / run + i];
            for (int c = 0; c < run; c++) {
                input[start + c] += values[i * run + c];
            }
        }
    }
}
