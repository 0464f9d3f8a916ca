package io.ringfire.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.common.Threads;
import io.ringfire.internal.cuda.ConvolutionGraph.Heuristics;
import io.ringfire.internal.cuda.ConvolutionGraph.Offer;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.nn.Networks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The real cuDNN, which builds plans for a card that is only described to it. */
@Tag("native")
class CudnnPlansTest {
    /** The numerical notes that rule an engine out, from {@code cudnn_graph.h}. */
    private static final Map<DataType, Set<Integer>> INEXACT =
            Map.of(DataType.BF16, Set.of(2, 4), DataType.F32, Set.of(0, 1, 2, 3, 4, 5, 6, 7, 8));

    private static final Map<Precision, Map<ConvolutionKey, ConvolutionStep>> ZOO = new EnumMap<>(Precision.class);
    private static Cudnn.Functions functions;

    private final Resources resources = new Resources();
    private Cudnn cudnn;
    private Cudnn.Target target;

    @BeforeAll
    static void loadCudnn() {
        String prefix = System.getenv("RINGFIRE_CUDNN_PREFIX");
        assumeTrue(prefix != null, "RINGFIRE_CUDNN_PREFIX is not set");
        // The engines that compile open the driver's library and NVRTC by name.
        Libraries.preload("libcuda.so.1", List.of(Path.of(prefix, "cuda-compat")), "install cuda-compat");
        Libraries.preload("libnvrtc.so.13", List.of(Path.of(prefix, "lib")), "install cuda-nvrtc");
        functions = Cudnn.load(Path.of(prefix, "lib"));
    }

    @AfterEach
    void freeDescriptors() {
        resources.close();
    }

    private static Map<ConvolutionKey, ConvolutionStep> zoo(Precision precision) {
        return ZOO.computeIfAbsent(precision, unused -> {
            Map<ConvolutionKey, ConvolutionStep> all = new LinkedHashMap<>();
            Networks.names().forEach(name -> all.putAll(ConvolutionKey.allOf(Zoo.usualTraining(name, precision))));
            return all;
        });
    }

    private ConvolutionPlanner planner(DescribedCard card, DiskCache cache) {
        cudnn = new Cudnn(functions, card.gpu());
        target = card.target(cudnn, resources);
        return new ConvolutionPlanner(cudnn, () -> target, cache);
    }

    private Map<ConvolutionKey, ConvolutionPlan> plan(
            DescribedCard card, Map<ConvolutionKey, ConvolutionStep> steps, DiskCache cache) {
        return planner(card, cache).plan(steps, resources, (convolution, chooser) -> chooser.best());
    }

    @ParameterizedTest
    @EnumSource
    @Tag("long")
    void everyConvolutionAndProductOfTheZooGetsAGoodEngine(DescribedCard card) {
        List<String> faults = new ArrayList<>();
        for (Precision precision : card.precisions()) {
            Map<ConvolutionKey, ConvolutionStep> steps = zoo(precision);
            Map<ConvolutionKey, ConvolutionPlan> plans = plan(card, steps, DiskCache.OFF);
            assertThat(plans).hasSizeGreaterThan(400).containsOnlyKeys(steps.keySet());
            steps.forEach((convolution, step) -> faultsOf(step, plans.get(convolution))
                    .forEach(fault -> faults.add(
                            plans.get(convolution).engine() + " " + fault + ": " + step.label() + ", " + convolution)));
        }
        assertThat(faults).isEmpty();
    }

    /** Their steps must fit in 0.8 of PyTorch's memory, which leaves little room. */
    @ParameterizedTest
    @ValueSource(strings = {"resnet9", "resnet18-cifar"})
    void theCifarResnetsNeedLittleWorkspaceInBf16(String name) {
        assertThat(plan(
                                DescribedCard.H200,
                                ConvolutionKey.allOf(Zoo.usualTraining(name, Precision.BF16)),
                                DiskCache.OFF)
                        .values())
                .isNotEmpty()
                .allMatch(plan -> plan.workspaceBytes() <= 4 << 20);
    }

    @Test
    void compiledPlansComeBackFromTheCache(@TempDir Path folder) throws IOException {
        Map<ConvolutionKey, ConvolutionStep> depthwise = new LinkedHashMap<>();
        zoo(Precision.BF16).values().stream()
                .filter(step -> step.geometry().groups() > 1)
                .limit(2)
                .forEach(step -> depthwise.put(ConvolutionKey.of(step), step));
        Map<ConvolutionKey, ConvolutionPlan> cold = plan(DescribedCard.H200, depthwise, DiskCache.open(folder));
        Set<Object> written = inodes(folder);
        assertThat(written).as("a choice and a compiled plan for each").hasSize(4);

        plan(DescribedCard.H200, depthwise, DiskCache.open(folder))
                .forEach((convolution, warm) -> assertThat(ConvolutionGraph.serialize(warm))
                        .isEqualTo(ConvolutionGraph.serialize(cold.get(convolution))));
        assertThat(inodes(folder))
                .as("an entry that is built again is a new file")
                .isEqualTo(written);
    }

    private static Set<Object> inodes(Path folder) throws IOException {
        Set<Object> inodes = new HashSet<>();
        for (Path file : DiskCacheTest.files(folder)) {
            inodes.add(Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        }
        return inodes;
    }

    @Test
    void plansAreBuiltSideBySide() {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "this test needs two cores");
        CountDownLatch twoAtOnce = new CountDownLatch(2);
        Map<ConvolutionKey, Thread> builders = planner(DescribedCard.H200, DiskCache.OFF)
                .plan(
                        ConvolutionKey.allOf(Zoo.usualTraining("resnet9", Precision.BF16)),
                        resources,
                        (unused, chooser) -> {
                            twoAtOnce.countDown();
                            Threads.awaitUninterruptibly(() -> twoAtOnce.getCount() == 0, Duration.ofMinutes(1));
                            chooser.best();
                            return Thread.currentThread();
                        });
        assertThat(Set.copyOf(builders.values())).hasSizeGreaterThan(1);
    }

    private List<String> faultsOf(ConvolutionStep step, ConvolutionPlan plan) {
        List<String> faults = new ArrayList<>();
        DataType type = step.x().type();
        try (ConvolutionGraph graph = new ConvolutionGraph(cudnn, target, ConvolutionKey.of(step))) {
            Offer chosen = graph.offerOf(plan.engine());
            if (!Collections.disjoint(chosen.notes(), INEXACT.get(type))) {
                faults.add("is not exact");
            }
            if (type == DataType.BF16 && step.geometry().groups() == 1 && !chosen.usesTensorCores()) {
                faults.add("has no tensor cores");
            }
            List<Offer> recommended = graph.offers(Heuristics.RECOMMENDED, faults::add).stream()
                    .filter(offer -> Collections.disjoint(offer.notes(), INEXACT.get(type)))
                    .toList();
            boolean listed =
                    recommended.stream().anyMatch(offer -> graph.engineOf(offer).equals(plan.engine()));
            if (recommended.stream()
                    .filter(offer -> !listed || (chosen.isGeneric() && !offer.isGeneric()))
                    .anyMatch(offer -> fitsTheCard(graph, offer, step))) {
                faults.add("is a fallback, though a recommended engine fits");
            }
            if (!chosen.compiles()
                    && !Arrays.equals(
                            ConvolutionGraph.serialize(graph.build(chosen, plan.engine())),
                            ConvolutionGraph.serialize(plan))) {
                faults.add("gives another plan when it is built from its name");
            }
        }
        return faults;
    }

    private boolean fitsTheCard(ConvolutionGraph graph, Offer offer, ConvolutionStep step) {
        long tensors = step.x().bytes() + step.w().bytes() + step.y().bytes();
        try {
            return graph.build(offer, graph.engineOf(offer)).workspaceBytes() + tensors
                    <= cudnn.gpu().memoryBytes();
        } catch (CudaFailureException refused) {
            return false;
        }
    }
}
