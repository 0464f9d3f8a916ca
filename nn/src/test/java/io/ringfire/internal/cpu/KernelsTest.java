package io.ringfire.internal.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.access.Internals;
import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.graph.Graph;
import io.ringfire.internal.graph.PoolOp;
import io.ringfire.internal.graph.Scaling;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.Axis;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.PoolGradientStep;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Pooling;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.Objective;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.StepSpec;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.reference.Functions;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.ArrayRows;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.StepByStep;
import io.ringfire.internal.weights.DeviceState;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Block;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Networks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Single steps against the reference, at sizes that need many tiles, several threads and every way to split work. */
@NeedsOneDnn
class KernelsTest {
    private final Random random = new Random(1);

    @ParameterizedTest(name = "{0} on {1} threads, batch {2}, groups of {3}")
    @CsvSource({"lenet, 1, 32, 0", "lenet, 3, 37, 0", "wide, 2, 5, 0", "wide, 4, 7, 2"})
    void eachTrainingStepAgreesAtTheZoosChannelCounts(String name, int threads, int batch, int groupSize) {
        Graph graph = name.equals("wide") ? wide() : Experiment.graph(Networks.lenet(), 10, 3, 32, 32);
        ArrayRows source = ArrayRows.random(graph, DataType.U8, batch, 3);
        StoredRows rows = new StoredRows("rows", batch, Map.of("image", DataType.U8));
        StateLayout layout = new StateLayout(graph, Precision.FP32, 1);
        StepSpec training = new StepSpec(
                Internals.rule(Optimizer.sgd().withMomentum(0.9)), 0, new Objective.Classes(0.1, 0), groupSize, false);
        Plan plan = new Planner(layout, Placement.alone(batch)).train(rows, training);
        StepInputs stepInputs = new StepInputs(batch);
        stepInputs.set(StepInputs.Scalar.STEP, 1);
        stepInputs.set(StepInputs.Scalar.LEARNING_RATE, 0.7);
        stepInputs.set(StepInputs.Scalar.ROWS, batch - 1);
        stepInputs.pickRange(0, batch - 1);
        try (Backend backend = CpuContractTest.oneDnn(threads);
                StepByStep steps = new StepByStep(backend);
                Workspace workspace = new Workspace(new ReferenceBackend(), List.of(plan))) {
            DeviceState state = new DeviceState(layout, workspace);
            state.putWeights(Weights.fresh(graph, 4));
            state.putScaling("image", Scaling.uniform(3, 100, 64));
            workspace.write(rows.input(graph, "image"), DataType.U8.encode(source.values("image")));
            workspace.write(
                    rows.labels(graph, training.objective()),
                    DataType.I32.encode(
                            Arrays.stream(source.labels()).asDoubleStream().toArray()));
            stepInputs.send(workspace);
            steps.copy(plan, workspace);
            steps.check(plan.steps());
            assertThat(Arrays.stream(steps.get(layout.gradients()))
                            .map(Math::abs)
                            .sum())
                    .isPositive()
                    .isFinite();
        }
    }

    private static Graph wide() {
        Tensor x = Tensor.input("image")
                .apply("a", Layers.sequential(unit(64, 3), unit(128, 3), Layers.maxPool2d(2)))
                .apply("b", Layers.sequential(Layers.conv2d(256, 1).stride(2), Layers.gelu(), unit(512, 1)));
        x = x.add("sum", x.apply("c", unit(512, 1)))
                .apply("head", Layers.sequential(Layers.globalAvgPool(), Layers.flatten(), Layers.linearToClasses()));
        return Experiment.graph(Network.of(x), 100, 3, 8, 20);
    }

    private static Block unit(int channels, int kernel) {
        return Layers.sequential(
                Layers.conv2d(channels, kernel).padding(kernel / 2).bias(false), Layers.batchNorm(), Layers.relu());
    }

    @ParameterizedTest(
            name = "{0} threads: {1} rows of side {2}, {3} to {4} channels, kernel {5}, stride {6}, padding {7}")
    @CsvSource({
        "2, 3, 4, 512, 512, 3, 1, 1",
        "6, 7, 4, 128, 128, 3, 1, 1",
        "4, 5, 8, 128, 256, 3, 2, 1",
        "4, 1, 7, 70, 256, 3, 1, 1",
        "3, 67, 1, 400, 192, 1, 1, 0",
        "3, 50, 1, 400, 120, 1, 2, 1",
        "3, 4, 9, 40, 100, 2, 3, 2"
    })
    void everyPassOfAConvolutionAgrees(
            int threads, int rows, int side, int in, int out, int kernel, int stride, int padding) {
        Window window = new Window(kernel, stride, padding);
        ConvolutionStep.Geometry geometry =
                new ConvolutionStep.Geometry(new Domain(rows, side, side, in), out, window, window);
        for (ConvolutionStep.Pass pass : ConvolutionStep.Pass.values()) {
            Slice x = slice("x", DataType.F32, geometry.input().points());
            Slice w = slice("w", DataType.F32, geometry.filter().points());
            Slice y = slice("y", DataType.F32, geometry.output().points());
            check(threads, new ConvolutionStep(pass.name(), pass, geometry, x, w, y));
        }
    }

    @Test
    void mapsAndSumsAgreeOnRandomViews() {
        int[] channelCounts = {1, 3, 6, 16, 50, 512, 2100};
        for (int trial = 0; trial < 70; trial++) {
            int channels = channelCounts[trial % channelCounts.length];
            int side = channels > 100 ? 4 : 15;
            Domain domain =
                    new Domain(random.nextInt(1, 20), random.nextInt(1, side), random.nextInt(1, side), channels);
            DataType type = trial % 5 == 0 ? DataType.F64 : DataType.F32;
            Expr early = Expr.index(Axis.N).less(Expr.of(random.nextInt(domain.n() + 1)));
            Expr place = new Expr.Index(List.of(Axis.values()).get(trial % 4), random.nextInt(4));
            Expr a = Expr.load(randomView("a", domain));
            Expr b = Expr.load(randomView("b", domain));
            Expr value = early.select(a.times(place), b)
                    .plus(a.less(b).select(b, place))
                    .max(-1);

            Slice result = slice("result", type, domain.points());
            long area = (long) domain.h() * domain.w();
            View transposed = View.strided(result, area * channels, domain.w(), 1, area);
            View target = random.nextBoolean() ? transposed : View.dense(result, domain);
            int groupSize = random.nextInt(1, 13);
            int shift = random.nextInt(2) * random.nextInt(groupSize);
            int groups = (domain.n() - 1 + shift) / groupSize + 1;
            List<ReduceStep.Sum> sums = List.of(
                    new ReduceStep.Sum(slice("sums", DataType.F64, (long) groups * channels), value.times(value)));
            String label = "trial " + trial + " on " + domain;
            check(3, new MapStep(label, domain, type, List.of(new MapStep.Store(target, value))));
            check(3, new ReduceStep(label, domain, type, groupSize, shift, groups, sums));
        }
    }

    /** Dense, repeated or stepping in groups along each axis. */
    private View randomView(String name, Domain domain) {
        int channelStride = random.nextInt(4) == 0 ? 0 : 1;
        long size = channelStride == 0 ? 1 : domain.c();
        View.Walk[] walks = new View.Walk[3];
        int[] lengths = {domain.w(), domain.h(), domain.n()};
        for (int axis = 0; axis < 3; axis++) {
            int divisor = random.nextInt(1, 4);
            walks[axis] =
                    random.nextInt(3) == 0 ? View.Walk.STILL : new View.Walk(size, divisor, random.nextInt(divisor));
            size += walks[axis].offset(lengths[axis] - 1);
        }
        return new View(slice(name, DataType.F32, size), walks[2], walks[1], walks[0], channelStride);
    }

    @ParameterizedTest(name = "{0} of side {1}, {2} channels, window {3}, stride {4}, padding {5}")
    @CsvSource({
        "MAX, 27, 6, 3, 2, 1",
        "MAX, 9, 64, 3, 1, 1",
        "MAX, 3, 2100, 2, 1, 0",
        "MAX, 18, 2, 17, 1, 0",
        "AVERAGE, 3, 5, 2, 1, 1",
        "AVERAGE, 12, 48, 3, 2, 1"
    })
    void poolsAndTheirGradientsAgreeAmongTiesAndInfinities(
            PoolOp.Kind kind, int side, int channels, int size, int stride, int padding) {
        Window window = new Window(size, stride, padding);
        Pooling pooling = new Pooling(kind, new Domain(11, side, side, channels), window, window);
        long outputs = pooling.output().points();
        Slice x = slice("x", DataType.F32, pooling.input().points());
        Slice dy = slice("dy", DataType.F32, outputs);
        Slice winners =
                kind == PoolOp.Kind.MAX ? slice("winners", size > 16 ? DataType.I32 : DataType.U8, outputs) : null;
        double[] odd = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NEGATIVE_INFINITY};
        try (Backend backend = CpuContractTest.oneDnn(3);
                StepByStep steps = new StepByStep(backend)) {
            steps.put(
                    x,
                    random.ints(x.elements(), 0, 40 * size)
                            .mapToDouble(i -> i < odd.length ? odd[i] : -(i % 7))
                            .toArray());
            steps.put(dy, random.doubles(outputs, -1, 1).toArray());
            steps.check(List.of(
                    new PoolStep(
                            "pool",
                            pooling,
                            DataType.F32,
                            Expr.load(View.dense(x, pooling.input())),
                            slice("y", DataType.F32, outputs),
                            winners),
                    new PoolGradientStep("gradient", pooling, dy, winners, slice("dx", DataType.F32, x.elements()))));
        }
    }

    @Test
    void comparisonsAndChoicesAreExactAtTheEdgesOfFp32() {
        float[] edges = {
            0,
            -0f,
            Float.MIN_VALUE,
            -Float.MIN_VALUE,
            1,
            Math.nextUp(1f),
            Float.MAX_VALUE,
            -Float.MAX_VALUE,
            Float.POSITIVE_INFINITY,
            Float.NEGATIVE_INFINITY,
            Float.NaN
        };
        ThreadScratch threadScratch = new ThreadScratch();
        float[] result = new float[1];
        for (Fn fn : List.of(Fn.LESS, Fn.EQUAL, Fn.SELECT)) {
            for (float a : edges) {
                for (float b : edges) {
                    for (float c : edges) {
                        FloatTiles.ARITHMETIC.apply(
                                fn, new float[] {a}, new float[] {b}, new float[] {c}, result, 1, threadScratch);
                        // Adding zero makes the two zeros alike.
                        assertThat(Float.valueOf(result[0] + 0f))
                                .as("%s(%s, %s, %s)", fn, a, b, c)
                                .isEqualTo(Float.valueOf((float) Functions.apply(fn, a, b, c) + 0f));
                    }
                }
            }
        }
    }

    @Test
    void geluAndItsSlopeAreWithinAMillionthAtEveryPoint() {
        float[] x = new float[CacheTiling.CAPACITY];
        for (int i = 0; i < x.length; i++) {
            x[i] = i % 2 == 0
                    ? random.nextFloat(-12, 12)
                    : Math.scalb(random.nextFloat(-1, 1), random.nextInt(-60, 60));
        }
        float[] result = new float[x.length];
        for (Fn fn : List.of(Fn.GELU, Fn.GELU_SLOPE)) {
            FloatTiles.ARITHMETIC.apply(fn, x, x, x, result, x.length, new ThreadScratch());
            for (int i = 0; i < x.length; i++) {
                double scale = fn == Fn.GELU ? Math.min(Math.abs(x[i]), Math.max(1, x[i])) : 1;
                assertThat(Math.abs(result[i] - Functions.apply(fn, x[i], 0, 0)) / scale)
                        .as("the error of %s(%s)", fn, x[i])
                        .isBetween(0.0, 1e-6);
            }
        }
    }

    private static Slice slice(String name, DataType type, long elements) {
        return Slice.of(name, Buffer.Lifetime.STEP, type, elements);
    }

    private void check(int threads, Step step) {
        try (Backend backend = CpuContractTest.oneDnn(threads);
                StepByStep steps = new StepByStep(backend)) {
            step.reads()
                    .forEach(slice -> steps.put(
                            slice, random.doubles(slice.elements(), -2, 2).toArray()));
            steps.check(List.of(step));
        }
    }
}
