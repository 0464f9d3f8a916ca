package io.ringfire.internal.datasets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowHashTest {
    @Test
    void isMurmur3() {
        assertThat(RowHash.of("The quick brown fox jumps over the lazy dog".getBytes(UTF_8)))
                .isEqualTo(0xe34bbc7bbc071b6cL);
    }

    @Test
    void ordersByHashThenUnsignedContentThenId() {
        byte[] low = {1};
        byte[] high = {(byte) 200};
        assertThat(RowHash.compare(-1, high, 9, 1, low, 0)).isNegative();
        assertThat(RowHash.compare(1, low, 9, 1, high, 0)).isNegative();
        assertThat(RowHash.compare(1, low, 0, 1, low, 9)).isNegative();
        assertThat(RowHash.compare(1, low, 9, 1, low, 9)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7, 1000, Integer.MAX_VALUE})
    void partitionsAreMonotonicAndEven(int partitions) {
        int[] found = new Random(1)
                .longs(10_001)
                .sorted()
                .mapToInt(hash -> RowHash.partitionOf(hash, partitions))
                .toArray();
        assertThat(found).isSorted();
        assertThat((double) found[5000]).isCloseTo(partitions / 2.0, within(1 + 0.02 * partitions));
        assertThat(RowHash.partitionOf(Long.MIN_VALUE, partitions)).isZero();
        assertThat(RowHash.partitionOf(Long.MAX_VALUE, partitions)).isEqualTo(partitions - 1);
    }
}
