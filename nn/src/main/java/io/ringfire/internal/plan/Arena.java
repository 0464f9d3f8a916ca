package io.ringfire.internal.plan;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The byte offsets of buffers in one block of memory. Two buffers overlap only if they are never live at the same step.
 */
public record Arena(Map<Buffer, Long> offsets, long bytes) {
    /** Every buffer starts on a multiple of this. */
    public static final int ALIGNMENT = 256;

    private record Life(Buffer buffer, int first, int last) {}

    /** Places the largest buffers first, each in the lowest gap that is free for its whole life. */
    static Arena pack(List<Step> steps) {
        List<Life> lives = new ArrayList<>(lives(steps));
        lives.sort(Comparator.comparingLong(life -> -life.buffer().bytes()));
        Occupancy occupancy = new Occupancy(0, steps.size() - 1);
        Map<Buffer, Long> offsets = new HashMap<>();
        long top = 0;
        for (Life life : lives) {
            long size = (life.buffer().bytes() + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
            long start = occupancy.take(life.first(), life.last(), size);
            offsets.put(life.buffer(), start);
            top = Math.max(top, start + size);
        }
        return new Arena(Collections.unmodifiableMap(offsets), top);
    }

    private static Collection<Life> lives(List<Step> steps) {
        Map<Buffer, Life> lives = new LinkedHashMap<>();
        for (int i = 0; i < steps.size(); i++) {
            List<Slice> touched = new ArrayList<>(steps.get(i).reads());
            touched.addAll(steps.get(i).writes());
            for (Slice slice : touched) {
                if (slice.buffer().lifetime() == Buffer.Lifetime.STEP) {
                    lives.merge(
                            slice.buffer(),
                            new Life(slice.buffer(), i, i),
                            (old, now) -> new Life(old.buffer(), old.first(), now.last()));
                }
            }
        }
        return lives.values();
    }
}
