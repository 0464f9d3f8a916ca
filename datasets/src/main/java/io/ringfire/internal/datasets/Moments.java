package io.ringfire.internal.datasets;

import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Each channel's count, sum and sum of squares. They are exact, so the order of merging cannot change a bit. */
final class Moments implements Serializable {
    /** Every finite float is a whole multiple of 2^-149, and at most 2^24 * 2^253 of them. */
    private static final int FLOAT_UNIT = -149;

    private static final int FLOAT_MAX_SHIFT = 253;

    /** Values are counted in units of 2^unit. */
    private final int unit;

    private final long[] counts;
    private final BigInteger[] sums;
    private final BigInteger[] squares;
    private long nonFinite;

    private Moments(int unit, int channels) {
        this.unit = unit;
        counts = new long[channels];
        sums = new BigInteger[channels];
        squares = new BigInteger[channels];
    }

    Moments plus(Moments other) {
        Moments total = new Moments(unit, counts.length);
        Arrays.setAll(total.counts, c -> counts[c] + other.counts[c]);
        Arrays.setAll(total.sums, c -> sums[c].add(other.sums[c]));
        Arrays.setAll(total.squares, c -> squares[c].add(other.squares[c]));
        total.nonFinite = nonFinite + other.nonFinite;
        return total;
    }

    ColumnStatistics statistics() {
        List<Double> means = new ArrayList<>();
        List<Double> deviations = new ArrayList<>();
        for (int c = 0; c < counts.length; c++) {
            BigInteger n = BigInteger.valueOf(Math.max(1, counts[c]));
            double variance = quotient(n.multiply(squares[c]).subtract(sums[c].pow(2)), n.pow(2));
            means.add(Math.scalb(quotient(sums[c], n), unit));
            deviations.add(Math.scalb(Math.sqrt(variance), unit));
        }
        return new ColumnStatistics(means, deviations, nonFinite);
    }

    private static double quotient(BigInteger dividend, BigInteger divisor) {
        return new BigDecimal(dividend)
                .divide(new BigDecimal(divisor), MathContext.DECIMAL128)
                .doubleValue();
    }

    /** Gathers the moments of one column, a row at a time. */
    static final class Accumulator {
        private final ElementType type;
        private final int channels;
        private final int perChannel;
        private final ExactSums sums;
        private final ExactSums squares;
        private final long[] nonFinite;
        private long rows;

        Accumulator(Column column) {
            type = column.type();
            channels = column.channels();
            perChannel = column.elements() / channels;
            int maxShift = type == ElementType.FLOAT32 ? FLOAT_MAX_SHIFT : 0;
            sums = new ExactSums(channels, maxShift);
            squares = new ExactSums(channels, 2 * maxShift);
            nonFinite = new long[channels];
        }

        /** Adds the value that starts at offset in a little-endian row. */
        void add(ByteBuffer row, int offset) {
            for (int c = 0; c < channels; c++) {
                int start = offset + c * perChannel * type.bytes();
                switch (type) {
                    case UINT8 -> addBytes(c, row, start);
                    case INT32 -> addInts(c, row, start);
                    case FLOAT32 -> addFloats(c, row, start);
                }
            }
            if (++rows % (ExactSums.ADDITIONS_BETWEEN_CARRIES / perChannel) == 0) {
                sums.carry();
                squares.carry();
            }
        }

        private void addBytes(int channel, ByteBuffer row, int start) {
            long sum = 0;
            long sumOfSquares = 0;
            for (int i = start; i < start + perChannel; i++) {
                long value = row.get(i) & 0xFF;
                sum += value;
                sumOfSquares += value * value;
            }
            sums.add(channel, sum, 0);
            squares.add(channel, sumOfSquares, 0);
        }

        private void addInts(int channel, ByteBuffer row, int start) {
            for (int i = 0; i < perChannel; i++) {
                addScaled(channel, row.getInt(start + Integer.BYTES * i), 0);
            }
        }

        private void addFloats(int channel, ByteBuffer row, int start) {
            for (int i = 0; i < perChannel; i++) {
                int bits = row.getInt(start + Float.BYTES * i);
                int exponent = (bits >>> 23) & 0xFF;
                if (exponent == 0xFF) {
                    nonFinite[channel]++;
                } else {
                    int significand = (bits & 0x7F_FFFF) | (exponent == 0 ? 0 : 0x80_0000);
                    addScaled(channel, bits < 0 ? -significand : significand, Math.max(0, exponent - 1));
                }
            }
        }

        private void addScaled(int channel, long value, int shift) {
            sums.add(channel, value, shift);
            squares.add(channel, value * value, 2 * shift);
        }

        Moments moments() {
            Moments moments = new Moments(type == ElementType.FLOAT32 ? FLOAT_UNIT : 0, channels);
            Arrays.setAll(moments.counts, c -> rows * perChannel - nonFinite[c]);
            Arrays.setAll(moments.sums, sums::get);
            Arrays.setAll(moments.squares, squares::get);
            moments.nonFinite = Arrays.stream(nonFinite).sum();
            return moments;
        }
    }
}
