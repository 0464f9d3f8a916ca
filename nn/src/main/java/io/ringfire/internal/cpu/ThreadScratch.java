package io.ringfire.internal.cpu;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One worker thread's scratch arrays. All steps reuse them, which keeps them in the cache. Their contents last for one
 * task only.
 */
final class ThreadScratch {
    /** For one operation at a time: a tile on its way to or from memory, or the parts of a function. */
    static final int TEMPORARIES = 4;

    /**
     * Makes a tile and its header fill whole cache lines, five more than its values need. Tiles that lay almost a multiple
     * of 4 KiB apart would have their loads wait for unrelated stores, which doubles the time of a simple loop.
     */
    private static final int SKEW = 76;

    private final List<float[]> floats = new ArrayList<>();
    private final List<double[]> doubles = new ArrayList<>();
    private final Map<ContiguousRuns.Pattern, ContiguousRuns> runs = new HashMap<>();
    private final float[][] images = {{}, {}, {}};

    /** The tile of that number. Those from {@link #TEMPORARIES} up are the kernel's to give out. */
    float[] floats(int number) {
        while (floats.size() <= number) {
            floats.add(new float[CacheTiling.CAPACITY + SKEW]);
        }
        return floats.get(number);
    }

    double[] doubles(int number) {
        while (doubles.size() <= number) {
            doubles.add(new double[CacheTiling.CAPACITY]);
        }
        return doubles.get(number);
    }

    /** Views that differ only in their slices share these, however many steps a plan has. */
    ContiguousRuns runs(ContiguousRuns.Pattern pattern) {
        return runs.computeIfAbsent(pattern, ContiguousRuns::new);
    }

    /** One of three arrays that grow to hold whole images. */
    float[] image(int number, int elements) {
        if (images[number].length < elements) {
            images[number] = new float[elements];
        }
        return images[number];
    }
}
