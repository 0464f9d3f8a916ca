package io.ringfire.internal.cuda;

import io.ringfire.internal.common.Resources;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.plan.ConvolutionStep;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * Builds cuDNN plans in parallel, since some engines take a second to compile. Threads may not share a cuDNN handle, so
 * each gets its own. With a real device, call it inside {@link Driver#exclusively}.
 */
final class ConvolutionPlanner {
    private static final int MAX_THREADS = 8;

    /** A handle is not free, so a few convolutions share one. */
    private static final int MIN_CONVOLUTIONS_A_THREAD = 4;

    private final List<Cudnn.Target> targets = new ArrayList<>();
    private final Cudnn cudnn;
    private final Supplier<Cudnn.Target> newTarget;
    private final DiskCache cache;

    /** The targets must outlive the plans. The cache's keys must already cover the driver and NVRTC. */
    ConvolutionPlanner(Cudnn cudnn, Supplier<Cudnn.Target> newTarget, DiskCache cache) {
        this.cudnn = cudnn;
        this.newTarget = newTarget;
        Gpu gpu = cudnn.gpu();
        // A serialized plan holds the card's ordinal too.
        this.cache =
                cache.under(cudnn.fingerprint(), gpu.name(), gpu.computeCapability(), gpu.memoryBytes(), gpu.ordinal());
    }

    /** Makes a choice for each convolution. The plans work until the owner is closed. */
    <T> Map<ConvolutionKey, T> plan(
            Map<ConvolutionKey, ConvolutionStep> steps,
            Resources owner,
            BiFunction<ConvolutionKey, EngineChooser, T> choice) {
        Queue<ConvolutionStep> waiting = new ConcurrentLinkedQueue<>(steps.values());
        Map<ConvolutionKey, T> chosen = new ConcurrentHashMap<>();
        int threads = Math.min(
                Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors()),
                (steps.size() + MIN_CONVOLUTIONS_A_THREAD - 1) / MIN_CONVOLUTIONS_A_THREAD);
        while (targets.size() < threads) {
            targets.add(newTarget.get());
        }
        List<CompletableFuture<Void>> workers = new ArrayList<>();
        for (Cudnn.Target target : targets.subList(0, threads)) {
            Resources graphs = owner.own(new Resources());
            Runnable work = () -> {
                try {
                    target.enter();
                    for (ConvolutionStep step = waiting.poll(); step != null; step = waiting.poll()) {
                        ConvolutionKey convolution = ConvolutionKey.of(step);
                        ConvolutionGraph graph = graphs.own(new ConvolutionGraph(cudnn, target, convolution));
                        chosen.put(
                                convolution,
                                choice.apply(convolution, new EngineChooser(graph, step.label(), cudnn, cache)));
                    }
                } finally {
                    // After a failure, the other threads stop early.
                    waiting.clear();
                }
            };
            workers.add(CompletableFuture.runAsync(work, task -> new Thread(task, "ringfire-cudnn-plans").start()));
        }
        try {
            // Neither a failure nor an interrupt ends this wait, as the threads use what the caller would then free.
            CompletableFuture.allOf(workers.toArray(CompletableFuture<?>[]::new))
                    .join();
        } catch (CompletionException e) {
            throw Threads.unchecked(e, "cuDNN's plans were being built");
        }
        return chosen;
    }
}
