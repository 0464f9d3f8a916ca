package io.ringfire.internal.cuda;

import io.ringfire.internal.common.CounterRandom;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Slice;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Times engines on spare memory, in graphs, so that the host's time to launch is left out. The operands are normally
 * distributed: on zeros a card draws less power and keeps a higher clock than in training. Use it inside
 * {@link Driver#exclusively}.
 */
final class EngineTimer {
    private static final int RUNS_A_REPLAY = 5;
    private static final int REPLAYS = 3;

    /** A later engine must beat the best so far by this much, so that noise seldom decides. */
    private static final double MARGIN = 0.97;

    /** Tensors repeat this many values. It is a prime, so that no two rows of a tensor are alike. */
    private static final int NOISE_VALUES = 65_521;

    private final Map<DataType, ByteBuffer> noise = new EnumMap<>(DataType.class);
    private final Cudnn.Handle handle;
    private final Driver driver;
    private final Driver.Queue queue;
    private final PinnedCopier staging;

    EngineTimer(Cudnn.Handle handle, Driver driver, Driver.Queue queue, PinnedCopier staging) {
        this.handle = handle;
        this.driver = driver;
        this.queue = queue;
        this.staging = staging;
    }

    Engine fastest(ConvolutionStep step, List<ConvolutionPlan> candidates) {
        Engine fastest = candidates.get(0).engine();
        if (candidates.size() == 1) {
            return fastest;
        }
        try (Resources spare = new Resources()) {
            long x = filled(spare, step.x());
            long w = filled(spare, step.w());
            long y = filled(spare, step.y());
            double best = Double.POSITIVE_INFINITY;
            for (ConvolutionPlan plan : candidates) {
                try (Resources trial = new Resources()) {
                    long workspace = trial.own(driver.new Block(Math.max(1, plan.workspaceBytes())))
                            .address();
                    double nanos = time(trial, ConvolutionGraph.bind(handle, plan, trial, x, w, y, workspace));
                    if (nanos < MARGIN * best) {
                        best = nanos;
                        fastest = plan.engine();
                    }
                }
            }
        }
        return fastest;
    }

    private long filled(Resources owner, Slice tensor) {
        long address = owner.own(driver.new Block(tensor.bytes())).address();
        owner.own(queue::await);
        ByteBuffer values = noise.computeIfAbsent(
                tensor.type(),
                type -> type.encode(IntStream.range(0, NOISE_VALUES)
                        .mapToDouble(new CounterRandom(0)::normal)
                        .toArray()));
        for (long done = 0; done < tensor.bytes(); done += values.capacity()) {
            staging.write(address + done, values.slice(0, (int) Math.min(values.capacity(), tensor.bytes() - done)));
        }
        return address;
    }

    private double time(Resources owner, Runnable run) {
        run.run();
        queue.await();
        Driver.Replay replay =
                owner.own(queue.capture(() -> IntStream.range(0, RUNS_A_REPLAY).forEach(i -> run.run())));
        long least = Long.MAX_VALUE;
        for (int i = 0; i < REPLAYS; i++) {
            long begin = System.nanoTime();
            queue.launch(replay);
            queue.await();
            least = Math.min(least, System.nanoTime() - begin);
        }
        return (double) least;
    }
}
