package io.ringfire.internal.planner;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertEachAgrees;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Buffer;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.PoolStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.emit.Fusion;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.testing.TestNetworks;
import io.ringfire.nn.Optimizer;
import io.ringfire.nn.ParameterGroup;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the planner does for less traffic and memory must leave the mathematics alone. */
class FusionTest {
    private static final Domain DOMAIN = new Domain(8, 64, 64, 8);
    private static final Slice A = tensor("a");
    private static final Slice B = tensor("b");
    private static final Slice C = tensor("c");

    private static Slice tensor(String name) {
        return Slice.of(name, Buffer.Lifetime.STEP, DataType.BF16, DOMAIN.points());
    }

    private static Expr load(Slice slice) {
        return Expr.load(View.dense(slice, DOMAIN));
    }

    private static MapStep map(Slice target, Expr value) {
        return new MapStep(
                target.buffer().name(),
                DOMAIN,
                DataType.F32,
                List.of(new MapStep.Store(View.dense(target, DOMAIN), value)));
    }

    private static ReduceStep sum(Expr term) {
        Slice target = Slice.of("sum", Buffer.Lifetime.STEP, DataType.F64, DOMAIN.c());
        return new ReduceStep("sum", DOMAIN, DataType.F32, DOMAIN.n(), 0, 1, List.of(new ReduceStep.Sum(target, term)));
    }

    private static Plan plan(Experiment experiment) {
        return new Planner(
                        new StateLayout(experiment.graph, Precision.BF16, 8),
                        Placement.alone(experiment.batchSize),
                        experiment.options())
                .train(StoredRows.none(experiment.graph), experiment.spec().training());
    }

    @Test
    void aSumOfAStoredValueJoinsTheStepThatStoresIt() {
        List<Step> fused = Fusion.of(List.of(map(B, load(A).times(3)), sum(load(B))));
        assertThat(fused).singleElement().satisfies(step -> {
            assertThat(step.reads()).containsExactly(A);
            assertThat(step.writes()).hasSize(2).contains(B);
        });
    }

    @Test
    void aSumOfSquaresReadsTheRoundedValues() {
        List<Step> steps = List.of(map(B, load(A).times(3)), sum(load(B).times(load(B))));
        assertThat(Fusion.of(steps)).isEqualTo(steps);
    }

    @Test
    void aStepDoesNotMovePastOneThatItDependsOn() {
        Slice other = tensor("other");
        MapStep first = map(B, load(A));
        MapStep last = map(C, load(A).plus(load(other)));
        assertThat(Fusion.of(List.of(first, map(tensor("unrelated"), load(B)), last)))
                .hasSize(2);
        List<Step> dependent = List.of(first, map(other, load(B)), last);
        assertThat(Fusion.of(dependent)).isEqualTo(dependent);
    }

    @ParameterizedTest(name = "{0} ranks, groups of {1}")
    @CsvSource({"1, 0", "3, 0", "2, 2"})
    void poolingBeforeTheNormGivesTheSameStepForAnySignOfItsWeightAndWithTies(int ranks, int groupSize) {
        Experiment experiment = Experiment.ofPooledNorms(7);
        experiment.normGroupSize = groupSize;
        assertThat(plan(experiment).steps())
                .filteredOn(PoolStep.class::isInstance)
                .extracting(Step::label)
                .containsExactly("read twice.pool");
        Experiment.Outcome got = experiment.run(() -> new ReferenceBackend(4), Precision.FP64, ranks, 1);
        experiment.fused = false;
        Experiment.Outcome want = experiment.exact(1, 1);
        assertAgrees("loss", got.losses(), want.losses(), 1e-10);
        assertEachAgrees("gradient", got.gradients(), want.gradients(), 1e-10);
        assertEachAgrees("weight", got.weights(), want.weights(), 1e-10);
    }

    @ParameterizedTest(name = "{0} on {1} ranks, in {2} micro-batches")
    @CsvSource({"resnet18-cifar, 1, 1", "resnet18-cifar, 2, 1", "resnet9, 2, 2", "mobilenetv2, 1, 1"})
    void recomputingSavesMemoryAndGivesTheSameBits(String network, int ranks, int microBatches) {
        Experiment experiment = new Experiment(TestNetworks.named(network), 8, 8);
        experiment.microBatches = microBatches;
        experiment.normGroupSize = microBatches == 1 ? 0 : 2;
        Experiment.Outcome want = experiment.run(ReferenceBackend::new, Precision.BF16, ranks, 1);
        experiment.recomputeAboveBytes = 0;
        Experiment.Outcome got = experiment.run(ReferenceBackend::new, Precision.BF16, ranks, 1);
        assertThat(got.weights()).isEqualTo(want.weights());
        assertThat(got.memory().get(0)).isLessThan(want.memory().get(0));
    }

    /** A second rank that has no row adds zeros, but makes the gradients of filters fp32. */
    @Test
    void filterGradientsThatStayInBf16GiveTheSameBitsAsWidenedOnes() {
        Experiment experiment = new Experiment(TestNetworks.awkward(), 3, 1);
        experiment.optimizer =
                Optimizer.adam().withGroup(ParameterGroup.biases().withRateFactor(3));
        assertThat(plan(experiment).steps())
                .flatMap(Step::writes)
                .anyMatch(slice -> slice.buffer().name().equals("sums") && slice.type() == DataType.BF16);
        Experiment.Outcome narrow = experiment.run(ReferenceBackend::new, Precision.BF16, 1, 3);
        Experiment.Outcome wide = experiment.run(ReferenceBackend::new, Precision.BF16, 2, 3);
        assertEachAgrees("gradient", narrow.gradients(), wide.gradients(), 0);
        assertThat(narrow.weights()).isEqualTo(wide.weights());
    }
}
