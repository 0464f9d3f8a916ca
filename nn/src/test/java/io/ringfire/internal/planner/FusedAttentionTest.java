package io.ringfire.internal.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.plan.AttentionStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.internal.planner.layout.StateLayout;
import io.ringfire.internal.planner.layout.StoredRows;
import io.ringfire.internal.reference.ReferenceBackend;
import io.ringfire.internal.testing.Agreement;
import io.ringfire.internal.testing.AttentionContract;
import io.ringfire.internal.testing.Experiment;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where attention is one step. {@link AttentionContract} compares it with the layer's primitives. */
class FusedAttentionTest {
    @ParameterizedTest(name = "heads {0} wide in {1}")
    @CsvSource({"16, BF16, 2", "128, BF16, 2", "24, BF16, 0", "144, BF16, 0", "16, FP32, 0"})
    void itIsOneStepEachWayInBf16IfTheHeadsSuit(int width, Precision precision, int steps) {
        Experiment experiment = AttentionContract.experiment(width, false);
        assertThat(new Planner(new StateLayout(experiment.graph, precision, 8), Placement.alone(4))
                        .train(
                                StoredRows.none(experiment.graph),
                                experiment.spec().training())
                        .steps())
                .filteredOn(AttentionStep.class::isInstance)
                .hasSize(steps);
    }

    @Test
    void itsInputsAndItsOutputMayCrossACut() {
        Experiment experiment = AttentionContract.experiment(16, true);
        Experiment.Outcome whole = experiment.run(() -> new ReferenceBackend(8), Precision.BF16, 1, 1);
        experiment.cuts = List.of("attention.heads", "attention.out_proj");
        Experiment.Outcome cut = experiment.run(() -> new ReferenceBackend(8), Precision.BF16, 3, 1);
        Agreement.assertAllAgree("gradients", cut.gradients(), whole.gradients(), 1e-2);
    }
}
