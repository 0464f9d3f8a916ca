package io.ringfire.internal.cuda;

import static java.util.Objects.requireNonNull;

import io.ringfire.internal.common.Resources;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Slice;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cuDNN plans of one backend. Each is built once, and run once before any graph capture. */
final class ConvolutionCache implements AutoCloseable {
    private static final int ENGINES_TIMED = 8;

    /** Tuning may ask for this much workspace even where the untuned plan needs less. */
    private static final long SMALL_WORKSPACE_BYTES = 16L << 20;

    /** With no engine from tuning, it stands for the best by {@link EngineChooser}. */
    private record Choice(
            ConvolutionKey convolution, @Nullable String tuned) {}

    /** The handles and the graphs. */
    private final Resources resources = new Resources();

    private final Map<Choice, ConvolutionPlan> plans = new HashMap<>();
    private final Set<Choice> rehearsed = new HashSet<>();
    private final Cudnn cudnn;
    private final Driver driver;
    private final Driver.Queue queue;
    private final Cudnn.Handle handle;
    private final ConvolutionPlanner planner;
    private final EngineTimer timer;
    private Map<Long, String> engines = Map.of();

    ConvolutionCache(Cudnn cudnn, Driver driver, Driver.Queue queue, PinnedCopier staging, DiskCache cache) {
        this.cudnn = cudnn;
        this.driver = driver;
        this.queue = queue;
        Resources handles = resources.own(new Resources());
        handle = handles.own(cudnn.new Handle(driver, queue));
        planner = new ConvolutionPlanner(cudnn, () -> handles.own(cudnn.new Handle(driver, queue)), cache);
        timer = new EngineTimer(handle, driver, queue, staging);
    }

    /** The same in any process that would be offered the same engines. Checkpoints store it. */
    private long keyOf(ConvolutionKey convolution) {
        ConvolutionStep.Geometry geometry = convolution.geometry();
        String facts = Stream.of(
                        driver.gpu().name(),
                        cudnn.version(),
                        convolution.pass(),
                        convolution.type(),
                        geometry.input(),
                        geometry.filter(),
                        geometry.height(),
                        geometry.width())
                .map(String::valueOf)
                .collect(Collectors.joining(" "));
        return UUID.nameUUIDFromBytes(facts.getBytes(StandardCharsets.UTF_8)).getLeastSignificantBits();
    }

    void use(Map<Long, String> tuned) {
        engines = Map.copyOf(tuned);
    }

    private Choice choiceFor(ConvolutionKey convolution) {
        return new Choice(convolution, engines.isEmpty() ? null : engines.get(keyOf(convolution)));
    }

    private ConvolutionPlan planOf(ConvolutionKey convolution) {
        return requireNonNull(plans.get(choiceFor(convolution)));
    }

    /** Builds the cuDNN plans that a plan needs and lacks, and returns the largest of their workspaces. */
    long prepare(Plan plan) {
        Map<ConvolutionKey, ConvolutionStep> steps = ConvolutionKey.allOf(plan);
        Map<ConvolutionKey, ConvolutionStep> missing = new LinkedHashMap<>(steps);
        missing.keySet().removeIf(convolution -> plans.containsKey(choiceFor(convolution)));
        driver.exclusively(() -> planner.plan(missing, resources, this::build)
                .forEach((convolution, built) -> plans.put(choiceFor(convolution), built)));
        return steps.keySet().stream()
                .mapToLong(convolution -> planOf(convolution).workspaceBytes())
                .max()
                .orElse(0);
    }

    private ConvolutionPlan build(ConvolutionKey convolution, EngineChooser chooser) {
        String tuned = choiceFor(convolution).tuned();
        return tuned == null ? chooser.best() : chooser.named(Engine.parse(tuned));
    }

    /** See {@link CudaBackend#tune}. Only engines that keep to the workspace that the plan needs anyway are timed. */
    Map<Long, String> tune(Plan plan, Set<Long> known, Runnable onProgress) {
        long limit = Math.max(SMALL_WORKSPACE_BYTES, prepare(plan));
        Map<ConvolutionKey, ConvolutionStep> steps = ConvolutionKey.allOf(plan);
        steps.keySet().removeIf(convolution -> known.contains(keyOf(convolution)));
        Map<Long, String> fastest = new HashMap<>();
        driver.exclusively(() -> {
            try (Resources graphs = new Resources()) {
                Map<ConvolutionKey, List<ConvolutionPlan>> candidates =
                        planner.plan(steps, graphs, (unused, chooser) -> chooser.candidates(ENGINES_TIMED, limit));
                steps.forEach((convolution, step) -> {
                    onProgress.run();
                    Engine engine = timer.fastest(step, requireNonNull(candidates.get(convolution)));
                    fastest.put(keyOf(convolution), engine.toString());
                });
            }
        });
        return fastest;
    }

    /** Returns what queues a prepared step. Call it inside {@link Driver#exclusively}, before the capture begins. */
    Runnable bind(Resources owner, ConvolutionStep step, ToLongFunction<Slice> addresses, long workspace) {
        Choice choice = choiceFor(ConvolutionKey.of(step));
        if (!rehearsed.contains(choice)) {
            rehearse(step, addresses, workspace);
            rehearsed.add(choice);
        }
        return queuing(owner, step, addresses, workspace);
    }

    /** A first execution may load kernels and allocate, which a capture forbids. A lasting result is left as it is. */
    private void rehearse(ConvolutionStep step, ToLongFunction<Slice> addresses, long workspace) {
        Slice result = step.writes().get(0);
        try (Resources spare = new Resources()) {
            long target = result.buffer().lifetime() == Buffer.Lifetime.STEP
                    ? addresses.applyAsLong(result)
                    : spare.own(driver.new Block(result.bytes())).address();
            queuing(spare, step, slice -> slice.equals(result) ? target : addresses.applyAsLong(slice), workspace)
                    .run();
            queue.await();
        }
    }

    private Runnable queuing(Resources owner, ConvolutionStep step, ToLongFunction<Slice> addresses, long workspace) {
        return ConvolutionGraph.bind(
                handle,
                planOf(ConvolutionKey.of(step)),
                owner,
                addresses.applyAsLong(step.x()),
                addresses.applyAsLong(step.w()),
                addresses.applyAsLong(step.y()),
                workspace);
    }

    @Override
    public void close() {
        driver.exclusively(resources::close);
    }
}
