package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.Agreement.assertAgrees;
import static io.ringfire.internal.testing.Agreement.assertAllAgree;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.Workspace;
import io.ringfire.internal.plan.Plan;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.Planner;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StepInputs;
import io.ringfire.internal.planner.layout.StepSpec;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.weights.DeviceState;
import io.ringfire.internal.weights.Weights;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every backend must do with Muon, whitening and test-time augmentation. */
public interface FastRecipeContract extends BackendUnderTest {
    @Test
    default void oneStepOfSpeednetAgreesWithItsTwin() {
        FastRuns twin = new FastRuns("speednet");
        Experiment.Outcome got = twin.experiment.run(this::open, Precision.FP32, 1, 1);
        assertAgrees("loss", got.losses(), Arrays.copyOf(twin.values("loss"), 1), 2e-5);
        assertAllAgree("statistics", got.weights(), Agreement.statistics(twin.part("after1")), 1e-5);
        assertAllAgree("gradients", got.gradients(), twin.part("gradient"), 0.03);
        assertAllAgree("change", twin.change(got.weights()), twin.change(twin.part("after1")), 0.03);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    default void fiveStepsOfMuonOnASmoothNetworkAgreeWithTheTwin(int ranks) {
        FastRuns twin = new FastRuns("mixed");
        Weights got = twin.experiment.run(this::open, Precision.FP32, ranks, 5).weights();
        Agreement.assertEachAgrees("change of", twin.change(got), twin.change(twin.part("after5")), 1e-3);
    }

    @Test
    default void averagedLogitsAgreeWithTheTwin() {
        try (Backend backend = open()) {
            new FastRuns("mixed").assertLogitsAgree(backend, Precision.FP32, 1e-5);
        }
    }

    @Test
    default void eachStepOfMuonAgreesWithTheReference() {
        Experiment experiment = new FastRuns("mixed").experiment;
        StepSpec training = experiment.spec().training();
        StepInputs stepInputs = new StepInputs(2);
        stepInputs.set(StepInputs.Scalar.ROWS, 2);
        stepInputs.setStep(3, training.rule());
        stepInputs.setRate(0, 0.3);
        stepInputs.setRate(1, 0.2);
        for (Precision precision : precisions()) {
            try (Backend backend = open();
                    StepByStep steps = new StepByStep(backend)) {
                Planner planner = new Planner(
                        new StateLayout(experiment.graph, precision, backend.channelAlignment(precision)),
                        Placement.alone(2));
                StateLayout layout = planner.state();
                Plan plan = planner.train(StoredRows.none(experiment.graph), training);
                try (Workspace workspace = new Workspace(new ReferenceBackend(), List.of(plan))) {
                    DeviceState state = new DeviceState(layout, workspace);
                    state.putWeights(Weights.fresh(experiment.graph, 1));
                    state.put(layout.gradients(), Weights.fresh(experiment.graph, 2));
                    state.putSettings(training);
                    stepInputs.send(workspace);
                    steps.copy(plan, workspace);
                }
                steps.check(plan.steps().stream()
                        .dropWhile(step -> !step.label().equals("health check"))
                        .toList());
                assertThat(Arrays.stream(steps.get(layout.part(layout.filters(), "tall.weight")))
                                .map(value -> value * value)
                                .sum())
                        .isBetween(15.0, 30.0);
            }
        }
    }
}
