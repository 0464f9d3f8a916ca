package io.ringfire.internal.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.cuda.ConvolutionGraph.Heuristics;
import io.ringfire.internal.cuda.ConvolutionGraph.Offer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Chooses the cuDNN engine of one convolution, and builds its plan. It uses neither timing nor the amount of free
 * memory. So the same libraries on the same card always choose the same engine, with or without the cache.
 */
final class EngineChooser {
    private static final Logger LOG = LoggerFactory.getLogger(EngineChooser.class);

    /** Part of the key of every cached choice. Raise it when this class comes to choose differently. */
    private static final int POLICY = 1;

    /** A workspace may take a quarter of the card's memory. */
    private static final int BUDGET_DIVISOR = 4;

    /** cudnnBackendNumericalNote_t: REDUCED_PRECISION_REDUCTION and NONDETERMINISTIC. */
    private static final Set<Integer> NEVER = Set.of(2, 4);

    /** TENSOR_CORE (which means TF32), DOWN_CONVERT_INPUTS, FFT, and WINOGRAD with its three tile sizes. */
    private static final Set<Integer> NOT_IN_FP32 = Set.of(0, 1, 3, 5, 6, 7, 8);

    private final ConvolutionGraph graph;
    private final ConvolutionKey convolution;
    private final String label;
    private final Cudnn cudnn;
    private final DiskCache cache;
    private final List<String> refusals = new ArrayList<>();
    private int inexact;
    private boolean compilerFailed;

    /** The cache's keys must already cover the card and the libraries. */
    EngineChooser(ConvolutionGraph graph, String label, Cudnn cudnn, DiskCache cache) {
        this.graph = graph;
        this.label = label;
        this.cudnn = cudnn;
        this.cache = cache;
        convolution = graph.convolution();
    }

    /** The best engine that keeps to the card's budget, or failing that the one with the least workspace. */
    ConvolutionPlan best() {
        String key = "choice by policy " + POLICY + " for " + convolution;
        Optional<ConvolutionPlan> known =
                cache.read(key).flatMap(name -> tryToBuild(Engine.parse(new String(name, UTF_8))));
        if (known.isPresent()) {
            return known.get();
        }
        ConvolutionPlan plan =
                candidates(1, cudnn.gpu().memoryBytes() / BUDGET_DIVISOR).get(0);
        LOG.debug("{}: {} with {} bytes of workspace", convolution, plan.engine(), plan.workspaceBytes());
        // A compiler may fail for a passing reason, and a second choice must not outlast that.
        if (!compilerFailed) {
            cache.write(key, plan.engine().toString().getBytes(UTF_8));
        }
        return plan;
    }

    /** The engine that tuning chose, whatever its workspace. */
    ConvolutionPlan named(Engine engine) {
        return tryToBuild(engine)
                .orElseThrow(() -> new CudaFailureException("cuDNN " + cudnn.version() + " refuses " + engine
                        + ", which tuning chose for '" + label + "' on " + cudnn.gpu() + ": " + refusals.get(0)
                        + "; install the same cuDNN on every host, or start the run anew"));
    }

    /** Up to that many engines within a limit on the workspace, best first. Failing that, the one that needs least. */
    List<ConvolutionPlan> candidates(int wanted, long workspaceLimit) {
        List<ConvolutionPlan> within = new ArrayList<>();
        List<ConvolutionPlan> beyond = new ArrayList<>();
        Set<Engine> seen = new HashSet<>();
        for (Offer offer : ranked()) {
            Engine engine = graph.engineOf(offer);
            if (seen.add(engine)) {
                tryToBuild(offer, engine)
                        .ifPresent(plan -> (plan.workspaceBytes() <= workspaceLimit ? within : beyond).add(plan));
            }
            if (within.size() == wanted) {
                break;
            }
        }
        if (within.isEmpty() && beyond.isEmpty()) {
            throw new CudaFailureException(
                    "cuDNN " + cudnn.version() + " has no deterministic, exact engine on "
                            + cudnn.gpu() + " for '" + label + "', " + convolution + ": " + inexact
                            + " were ruled out by their numerical notes and " + refusals.size() + " refused"
                            + (refusals.isEmpty() ? "" : ", the first with " + refusals.get(0))
                            + "; try the other precision or a smaller batch, and check that all of cuDNN's sub-libraries are installed");
        }
        return within.isEmpty()
                ? List.of(Collections.min(beyond, Comparator.comparingLong(ConvolutionPlan::workspaceBytes)))
                : within;
    }

    /**
     * The deterministic, exact engines in cuDNN's order, with two changes. For a dense convolution in bf16 those with
     * tensor cores come first, even if the heuristics rank them lower. The generic engine comes last in its list.
     */
    private List<Offer> ranked() {
        List<Offer> offers = Stream.of(Heuristics.RECOMMENDED, Heuristics.FALLBACK)
                .flatMap(list ->
                        graph.offers(list, refusals::add).stream().sorted(Comparator.comparing(Offer::isGeneric)))
                .toList();
        boolean wantsTensorCores =
                convolution.type() == DataType.BF16 && convolution.geometry().groups() == 1;
        List<Offer> exact = offers.stream()
                .filter(offer -> offer.notes().stream().noneMatch(this::rulesOut))
                .sorted(Comparator.comparing(offer -> wantsTensorCores && !offer.usesTensorCores()))
                .toList();
        inexact = offers.size() - exact.size();
        return exact;
    }

    private boolean rulesOut(int note) {
        return NEVER.contains(note) || (convolution.type() == DataType.F32 && NOT_IN_FP32.contains(note));
    }

    private Optional<ConvolutionPlan> tryToBuild(Engine engine) {
        try {
            return tryToBuild(graph.offerOf(engine), engine);
        } catch (CudaFailureException e) {
            refusals.add(String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    private Optional<ConvolutionPlan> tryToBuild(Offer offer, Engine engine) {
        try {
            return Optional.of(offer.compiles() ? compile(offer, engine) : graph.build(offer, engine));
        } catch (CudaFailureException e) {
            refusals.add(String.valueOf(e.getMessage()));
            compilerFailed |= offer.compiles();
            return Optional.empty();
        }
    }

    /** Only plans that hold compiled code are stored whole. The others are built from their engine in no time. */
    private ConvolutionPlan compile(Offer offer, Engine engine) {
        String key = "plan of " + engine + " for " + convolution;
        try {
            Optional<ConvolutionPlan> stored = cache.read(key).map(bytes -> graph.restore(bytes, engine));
            if (stored.isPresent()) {
                return stored.get();
            }
        } catch (CudaFailureException e) {
            LOG.warn("cuDNN refuses the cached plan of '{}', so it is compiled again: {}", label, e.getMessage());
        }
        ConvolutionPlan plan = graph.build(offer, engine);
        try {
            cache.write(key, ConvolutionGraph.serialize(plan));
        } catch (CudaFailureException e) {
            LOG.info("cuDNN cannot serialize the plan of '{}', so it is not cached: {}", label, e.getMessage());
        }
        return plan;
    }
}
