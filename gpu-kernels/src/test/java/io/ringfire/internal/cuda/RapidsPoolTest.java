package io.ringfire.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.rapids.cudf.Rmm;
import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.backend.Memory;
import io.ringfire.internal.common.Resources;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.testing.Experiment;
import io.ringfire.internal.train.Trainer;
import io.ringfire.internal.train.run.Collectives;
import io.ringfire.internal.train.run.RankContext;
import io.ringfire.internal.train.run.RankControl;
import io.ringfire.internal.weights.Weights;
import io.ringfire.nn.Block;
import io.ringfire.nn.Layers;
import io.ringfire.nn.Network;
import io.ringfire.nn.Tensor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Beside a stand-in for RAPIDS, which leaves the fake card no memory outside its pool. */
@Tag("native")
class RapidsPoolTest {
    private static final long POOL_BYTES = 64 << 20;

    private final Resources rapids = new Resources();
    private FakeGpu fake;

    @BeforeEach
    void startRapids() throws Exception {
        fake = FakeGpu.load();
        Driver driver = new Driver(CudaBackend.devices().get(0));
        Rmm.pretend(rapids.own(driver.new Block(POOL_BYTES)).address(), POOL_BYTES);
    }

    @AfterEach
    void everythingIsGivenBack() {
        assertThat(Rmm.getTotalBytesAllocated()).isZero();
        rapids.close();
        fake.assertNoLeaks();
    }

    private static Weights train(CudaOptions options) {
        Network network = Network.of(Tensor.input("x")
                .apply("", Layers.sequential(Layers.conv2d(4, 3), Layers.flatten(), Layers.linearToClasses())));
        Experiment experiment = new Experiment(Experiment.graph(network, 3, 3, 6, 6), 8, 4);
        try (Backend backend = CudaBackend.open(options);
                Trainer trainer = experiment.trainer(
                        new RankContext(backend, Precision.FP32, Collectives.ALONE, RankControl.NONE))) {
            trainer.runSteps(2);
            return trainer.snapshot().snapshot().weights();
        }
    }

    @Test
    void trainingTakesAllItsMemoryFromThePoolAndGivesTheSameBits() {
        Weights alone = train(fake.options());
        fake.with("memory taken", 1, () -> {
            assertThatThrownBy(() -> train(fake.options())).hasMessageContaining("has 0 MiB free");
            assertThat(train(fake.options().besideRapids(true))).isEqualTo(alone);
        });
    }

    @Test
    void whatIsAvailableIsWhatThePoolHasLeft() {
        try (Backend backend = CudaBackend.open(fake.options().besideRapids(true));
                Memory memory = backend.allocate(1 << 20)) {
            assertThat(backend.description()).contains("RAPIDS");
            assertThat(backend.availableBytes()).isEqualTo(POOL_BYTES - memory.bytes());
            assertThatThrownBy(() -> backend.allocate(POOL_BYTES))
                    .isInstanceOf(CudaFailureException.class)
                    .hasMessageContainingAll(POOL_BYTES + " bytes", "RAPIDS' pool", "bad_alloc", "batch size");
        }
    }

    @Test
    void aPoolThatIsOnAnotherGpuOrTurnedOffIsLeftAlone() {
        assertUsesTheDriver("1");
        Rmm.pretend(0, 0);
        assertUsesTheDriver("0");
    }

    private void assertUsesTheDriver(String gpu) {
        try (Backend backend =
                        CudaBackend.open(fake.options().besideRapids(true).withGpu(gpu));
                Memory memory = backend.allocate(1 << 20)) {
            assertThat(Rmm.getTotalBytesAllocated()).isZero();
            assertThat(backend.availableBytes()).isGreaterThan(POOL_BYTES + memory.bytes());
        }
    }
}
