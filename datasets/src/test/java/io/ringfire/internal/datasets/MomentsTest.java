package io.ringfire.internal.datasets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MomentsTest {
    @Test
    void sumsAreExactAcrossCarries() {
        Random random = new Random(3);
        ExactSums sums = new ExactSums(2, 506);
        BigInteger[] expected = {BigInteger.ZERO, BigInteger.ZERO};
        for (int i = 0; i < 20_000; i++) {
            long value = random.nextLong() >> 1;
            int shift = random.nextInt(507);
            sums.add(i % 2, value, shift);
            expected[i % 2] = expected[i % 2].add(BigInteger.valueOf(value).shiftLeft(shift));
            if (i % 777 == 0) {
                sums.carry();
            }
        }
        assertThat(List.of(sums.get(0), sums.get(1))).containsExactly(expected);
    }

    @Test
    void floatsAreExactAtTheExtremes() {
        assertThat(of(1, 3)).isEqualTo(statistics(2, 1, 0));
        assertThat(of(16_777_214f, 16_777_215f)).isEqualTo(statistics(16_777_214.5, 0.5, 0));
        assertThat(of(Float.MAX_VALUE, -Float.MAX_VALUE)).isEqualTo(statistics(0, Float.MAX_VALUE, 0));
        assertThat(of(Float.MIN_VALUE, 3 * Float.MIN_VALUE)).isEqualTo(statistics(0x1p-148, 0x1p-149, 0));
        assertThat(of(1e30f, 1, -1e30f, 1).means()).containsExactly(0.5);
    }

    @Test
    void nonFiniteValuesAreCountedAndLeftOut() {
        assertThat(of(1, Float.NaN, 3, Float.POSITIVE_INFINITY)).isEqualTo(statistics(2, 1, 2));
        assertThat(of(Float.NaN)).isEqualTo(statistics(0, 0, 1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"image", "signal", "count"})
    void agreesWithTwoPasses(String name) {
        Column column = Samples.MIXED.column(name);
        Moments.Accumulator accumulator = new Moments.Accumulator(column);
        List<List<Double>> channels = Stream.<List<Double>>generate(ArrayList::new)
                .limit(column.channels())
                .toList();
        for (PackedRow row : Samples.mixedRows(4, 300)) {
            ByteBuffer content = ByteBuffer.wrap(row.content()).order(ByteOrder.LITTLE_ENDIAN);
            accumulator.add(content, Samples.MIXED.offset(name));
            content.position(Samples.MIXED.offset(name));
            for (int i = 0; i < column.elements(); i++) {
                double value = switch (column.type()) {
                    case UINT8 -> (double) (content.get() & 0xFF);
                    case INT32 -> (double) content.getInt();
                    case FLOAT32 -> (double) content.getFloat();
                };
                if (Double.isFinite(value)) {
                    channels.get(i * column.channels() / column.elements()).add(value);
                }
            }
        }
        ColumnStatistics found = accumulator.moments().statistics();
        for (int c = 0; c < column.channels(); c++) {
            double mean = channels.get(c).stream().mapToDouble(x -> x).average().orElseThrow();
            double deviation = Math.sqrt(channels.get(c).stream()
                    .mapToDouble(x -> (x - mean) * (x - mean))
                    .average()
                    .orElseThrow());
            assertThat(found.means().get(c)).isCloseTo(mean, within(1e-12 * Math.abs(mean)));
            assertThat(found.deviations().get(c)).isCloseTo(deviation, within(1e-12 * deviation));
        }
    }

    private static ColumnStatistics of(float... values) {
        Moments.Accumulator accumulator = new Moments.Accumulator(Column.feature("x", ElementType.FLOAT32));
        for (float value : values) {
            accumulator.add(
                    ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putFloat(value), 0);
        }
        return accumulator.moments().statistics();
    }

    private static ColumnStatistics statistics(double mean, double deviation, long nonFinite) {
        return new ColumnStatistics(List.of(mean), List.of(deviation), nonFinite);
    }
}
