package io.ringfire.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThroughputMeterTest {
    @Test
    void stepsThatAreReadTogetherAtAnEpochsEndShowNoSpike() {
        double[] epoch = {0.3, 0.1, 0.1, 0.1, 0.1, 0.1, 1e-6, 1e-6};
        ThroughputMeter throughput = new ThroughputMeter();
        double[] figures = IntStream.range(0, 80)
                .mapToDouble(step -> throughput.after(10, epoch[step % 8]))
                .toArray();

        assertThat(Arrays.stream(figures).max().orElseThrow()).isCloseTo(100, within(0.01));
        assertThat(Arrays.stream(figures, 32, 80).min().orElseThrow()).isCloseTo(100, within(0.01));
    }
}
