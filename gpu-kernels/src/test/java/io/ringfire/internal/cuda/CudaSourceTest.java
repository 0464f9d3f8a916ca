package io.ringfire.internal.cuda;

import static io.ringfire.internal.testing.StepByStep.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.cuda.kernel.Kernel;
import io.ringfire.internal.cuda.kernel.KernelLaunch;
import io.ringfire.internal.cuda.kernel.Kernels;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.ExchangeStep;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.GatherStep;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.MaskStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.testing.AttentionContract;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.internal.testing.ViewContract;
import io.ringfire.nn.Networks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What is generated, as text. Whether it computes the right thing is the contract's business. */
class CudaSourceTest {
    private static final Domain WIDE = new Domain(512, 32, 32, 64);
    private static final Slice PICKS = result("picks", DataType.I32, 512L * GatherStep.PICK_FIELDS);

    /** Two ranks' plans of the networks that use every op, every function in both types, and a 64-bit index. */
    static List<Step> everyKindOfStep() {
        List<Step> steps = new ArrayList<>();
        for (Graph graph : List.of(
                TestNetworks.smooth(),
                TestNetworks.awkward(),
                Experiment.graph(Networks.bert(40, 8, 2, 2, 0.1), 3, 7),
                AttentionContract.experiment(16, true).graph)) {
            StoredRows rows = new StoredRows(
                    "rows",
                    10_000_000,
                    graph.inputs().stream().collect(Collectors.toMap(input -> input, input -> DataType.U8)));
            steps.addAll(new Planner(new StateLayout(graph, Precision.BF16, 8), new Placement(1, 2, 6))
                    .train(rows, Zoo.TRAINING)
                    .steps());
        }
        for (DataType type : List.of(DataType.F32, DataType.F64)) {
            Arrays.stream(Fn.values())
                    .map(fn -> apply(fn, new Domain(1, 1, 1, 1), type, type))
                    .forEach(steps::add);
        }
        steps.add(mask(1));
        steps.add(new GatherStep(
                "resize",
                new Domain(512, 224, 224, 8),
                3,
                new GatherStep.Source(256, 256),
                result("rows", DataType.U8, 50_000L * 3 * 256 * 256),
                PICKS,
                true,
                result("scaling", DataType.F32, 6),
                result("images", DataType.BF16, 512L * 224 * 224 * 8)));
        MapStep huge = apply(Fn.ADD, new Domain(1 << 17, 32, 32, 64), DataType.BF16, DataType.F32);
        steps.add(huge);
        steps.add(new ReduceStep(
                "huge",
                huge.domain(),
                DataType.F32,
                1 << 17,
                0,
                1,
                List.of(new ReduceStep.Sum(
                        Slice.of("sum", Buffer.Lifetime.STEP, DataType.F64, 64),
                        huge.values().get(0)))));
        return steps;
    }

    static List<Kernel> kernels(List<Step> steps) {
        return steps.stream()
                .flatMap(step -> new Kernels(Slice::byteOffset).of(step).stream())
                .map(KernelLaunch::kernel)
                .distinct()
                .toList();
    }

    private static MapStep apply(Fn fn, Domain domain, DataType stored, DataType arithmetic) {
        Expr x = Expr.load(View.dense(Slice.of("x", Buffer.Lifetime.STEP, stored, domain.points()), domain));
        Expr perChannel = Expr.load(View.perChannel(Slice.of("scale", Buffer.Lifetime.STEP, arithmetic, domain.c())));
        View y = View.dense(Slice.of("y", Buffer.Lifetime.STEP, stored, domain.points()), domain);
        return new MapStep(
                fn.name(),
                domain,
                arithmetic,
                List.of(new MapStep.Store(
                        y, new Expr.Apply(fn, List.of(x, perChannel, Expr.ONE).subList(0, fn.arity())))));
    }

    private static Step mask(int salt) {
        return new MaskStep(
                "dropout",
                WIDE,
                61,
                0.5,
                salt,
                new MaskStep.Numbering(32, 1, 1024),
                PICKS,
                result("mask" + salt, DataType.U8, WIDE.points()));
    }

    private static String source(Step step, long address) {
        return new Kernels(slice -> address).of(step).get(0).kernel().source();
    }

    @Test
    void everyKindOfStepHasKernelsOrIsRunAnotherWay() {
        List<Step> steps = everyKindOfStep();
        assertThat(steps.stream().<Class<?>>map(Step::getClass).distinct())
                .containsExactlyInAnyOrderElementsOf(Stream.of(Step.class.getPermittedSubclasses())
                        .flatMap(kind -> kind.isSealed() ? Stream.of(kind.getPermittedSubclasses()) : Stream.of(kind))
                        .toList());
        for (Step step : steps) {
            List<Slice> operands = new Kernels(Slice::byteOffset)
                    .of(step).stream()
                            .flatMap(launch -> launch.operands().stream())
                            .filter(slice -> !KernelLaunch.isScratch(slice))
                            .toList();
            if (step instanceof ConvolutionStep || step instanceof ExchangeStep) {
                assertThat(operands).isEmpty();
            } else {
                List<Slice> touched = Stream.concat(step.reads().stream(), step.writes().stream())
                        .toList();
                assertThat(operands).allMatch(operand -> touched.stream().anyMatch(operand::overlaps));
                assertThat(touched).allMatch(slice -> operands.stream().anyMatch(slice::overlaps));
            }
        }
        assertThat(Kernel.module(kernels(steps))).doesNotContain("${", "#include", "atomic", "fmaxf(", "fminf(");
    }

    @ParameterizedTest
    @EnumSource
    void everyFunctionIsDefinedAndCalled(Fn fn) {
        String call = "fn_" + fn.name().toLowerCase(Locale.ROOT) + "(";
        assertThat(Kernel.module(List.of())).contains("INLINE R " + call);
        assertThat(source(apply(fn, WIDE, DataType.F32, DataType.F32), 0)).contains("= " + call);
    }

    @Test
    void accessesAreAsWideAsTheAddressAllows() {
        MapStep step = apply(Fn.MULTIPLY, WIDE, DataType.BF16, DataType.F32);
        assertThat(source(step, 256)).contains("m0[k] = a0.load<8, 1>(p * ", "a2.store<8, 1>(p * ");
        assertThat(source(step, 260)).contains("a0.load<2, 4>", "a1.load<1, 8>", "a2.store<2, 4>");
    }

    @Test
    void aPerChannelOperandIsLoadedOnceForSeveralPositions() {
        assertThat(source(apply(Fn.MULTIPLY, WIDE, DataType.BF16, DataType.F32), 0))
                .contains("const auto m1 = a1.load<4, 2>(c * ", "DEPTH = 4");
    }

    @Test
    void indicesHave64BitsOnlyWhereTheyNeedThem() {
        assertThat(source(apply(Fn.ADD, WIDE, DataType.BF16, DataType.F32), 0)).contains("typedef unsigned Index;");
        assertThat(source(apply(Fn.ADD, new Domain(1 << 15, 32, 32, 64), DataType.BF16, DataType.F32), 0))
                .contains("typedef unsigned long long Index;");
    }

    @Test
    void aLargeSumFillsTheCardAndKeepsItsFp32RunsShort() {
        List<Kernel> sums = Zoo.kernels("resnet9", Precision.BF16).stream()
                .filter(kernel -> kernel.source().contains("ROUNDS = "))
                .toList();
        assertThat(sums).allMatch(kernel -> constant(kernel, "ROUNDS") * constant(kernel, "DEPTH") <= 64);
        assertThat(sums)
                .filteredOn(kernel -> constant(kernel, "H") > 1)
                .isNotEmpty()
                .allMatch(kernel -> kernel.blocks() >= 256);
    }

    private static long constant(Kernel kernel, String name) {
        return Pattern.compile(" " + name + " = (\\d+)")
                .matcher(kernel.source())
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void masksThatDifferInTheirSaltShareAKernel() {
        assertThat(kernels(List.of(mask(1), mask(-2)))).hasSize(1);
    }

    @Test
    void theStepsOfASequenceShareTheirKernels() {
        assertThat(kernels(ViewContract.recurrence(result("x", DataType.F32, 14_000), 1000)))
                .hasSize(3);
    }

    @Test
    void layersOfOneShapeShareTheirKernels() {
        List<Kernel> all = Zoo.kernels("resnet18-cifar", Precision.BF16);
        long distinct = all.stream().distinct().count();
        assertThat(distinct)
                .isLessThan(90)
                .isEqualTo(all.stream().map(Kernel::name).distinct().count());
    }
}
