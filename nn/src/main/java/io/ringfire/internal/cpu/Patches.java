package io.ringfire.internal.cpu;

import io.ringfire.internal.plan.Domain;
import java.util.Arrays;

/**
 * Views a dense tensor as a list of patches that start {@link Winograd#OUTPUTS} pixels apart. Points outside the tensor
 * read as zero and are never written.
 *
 * @param grid has a patch for each square of its pixels
 * @param top how far the first patch starts above the tensor
 */
record Patches(TypedMemory memory, Domain shape, Domain grid, int top, int left) {
    /** With no margin. */
    static Patches of(TypedMemory memory, Domain shape) {
        return new Patches(memory, shape, shape, 0, 0);
    }

    static long count(Domain grid) {
        return (long) grid.n() * along(grid.h()) * along(grid.w());
    }

    private static int along(int pixels) {
        return CacheTiling.divideUp(pixels, Winograd.OUTPUTS);
    }

    int count() {
        return Math.toIntExact(count(grid));
    }

    /** Reads one pixel of each of some patches. */
    PatchTransform.Place reader(int first, int count) {
        int channels = shape.c();
        return (y, x, tile) -> {
            for (int i = 0; i < count; i++) {
                long index = index(first + i, y, x);
                if (index < 0) {
                    Arrays.fill(tile, i * channels, (i + 1) * channels, 0);
                } else {
                    memory.read(index, tile, i * channels, channels);
                }
            }
        };
    }

    PatchTransform.Place writer(int first, int count) {
        int channels = shape.c();
        return (y, x, tile) -> {
            for (int i = 0; i < count; i++) {
                long index = index(first + i, y, x);
                if (index >= 0) {
                    memory.write(index, tile, i * channels, channels);
                }
            }
        };
    }

    /** Of a pixel's first channel; negative outside the tensor. */
    private long index(int patch, int y, int x) {
        int across = along(grid.w());
        int down = along(grid.h());
        int line = patch / across;
        int h = line % down * Winograd.OUTPUTS + y - top;
        int w = patch % across * Winograd.OUTPUTS + x - left;
        boolean inside = h >= 0 && h < shape.h() && w >= 0 && w < shape.w();
        return inside ? (((long) (line / down) * shape.h() + h) * shape.w() + w) * shape.c() : -1;
    }
}
