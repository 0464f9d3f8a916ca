package io.ringfire.internal.ring;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/**
 * Adds little-endian values; for one thread at a time. The JIT compiler vectorises loops over arrays but not over
 * buffers, so values are copied through arrays that fit the L1 cache.
 */
final class Adder {
    private static final int BLOCK_BYTES = 8 << 10;

    private final float[] floatSums = new float[BLOCK_BYTES / Float.BYTES];
    private final float[] floatTerms = new float[BLOCK_BYTES / Float.BYTES];
    private final short[] bfloats = new short[BLOCK_BYTES / Short.BYTES];
    private final float[] bfloatSums = new float[BLOCK_BYTES / Short.BYTES];
    private final double[] doubleSums = new double[BLOCK_BYTES / Double.BYTES];
    private final double[] doubleTerms = new double[BLOCK_BYTES / Double.BYTES];

    /**
     * Sets {@code target}, which may be one of the terms, to their sum from first to last.
     *
     * @param plainNaN whether to give every NaN one bit pattern. Which operand's NaN survives an addition depends on the
     *     processor and the JIT, which matters when several ranks work out the same sum.
     */
    void sum(SumType type, List<ByteBuffer> terms, ByteBuffer target, boolean plainNaN) {
        for (int offset = 0, bytes; offset < target.remaining(); offset += bytes) {
            bytes = Math.min(BLOCK_BYTES, target.remaining() - offset);
            switch (type) {
                case FLOAT32 -> sumFloats(terms, target, offset, bytes, plainNaN);
                case BFLOAT16 -> sumBfloats(terms, target, offset, bytes);
                case FLOAT64 -> sumDoubles(terms, target, offset, bytes, plainNaN);
            }
        }
    }

    private void sumFloats(List<ByteBuffer> terms, ByteBuffer target, int offset, int bytes, boolean plainNaN) {
        int count = bytes / Float.BYTES;
        float[] sums = floatSums;
        float[] next = floatTerms;
        block(terms.get(0), offset, bytes).asFloatBuffer().get(sums, 0, count);
        for (int term = 1; term < terms.size(); term++) {
            block(terms.get(term), offset, bytes).asFloatBuffer().get(next, 0, count);
            for (int i = 0; i < count; i++) {
                sums[i] += next[i];
            }
        }
        if (plainNaN) {
            for (int i = 0; i < count; i++) {
                if (Float.isNaN(sums[i])) {
                    sums[i] = Float.NaN;
                }
            }
        }
        block(target, offset, bytes).asFloatBuffer().put(sums, 0, count);
    }

    private void sumDoubles(List<ByteBuffer> terms, ByteBuffer target, int offset, int bytes, boolean plainNaN) {
        int count = bytes / Double.BYTES;
        double[] sums = doubleSums;
        double[] next = doubleTerms;
        block(terms.get(0), offset, bytes).asDoubleBuffer().get(sums, 0, count);
        for (int term = 1; term < terms.size(); term++) {
            block(terms.get(term), offset, bytes).asDoubleBuffer().get(next, 0, count);
            for (int i = 0; i < count; i++) {
                sums[i] += next[i];
            }
        }
        if (plainNaN) {
            for (int i = 0; i < count; i++) {
                if (Double.isNaN(sums[i])) {
                    sums[i] = Double.NaN;
                }
            }
        }
        block(target, offset, bytes).asDoubleBuffer().put(sums, 0, count);
    }

    private void sumBfloats(List<ByteBuffer> terms, ByteBuffer target, int offset, int bytes) {
        int count = bytes / Short.BYTES;
        short[] bits = bfloats;
        float[] sums = bfloatSums;
        Arrays.fill(sums, 0, count, 0);
        for (ByteBuffer term : terms) {
            block(term, offset, bytes).asShortBuffer().get(bits, 0, count);
            for (int i = 0; i < count; i++) {
                sums[i] += Float.intBitsToFloat(bits[i] << 16);
            }
        }
        for (int i = 0; i < count; i++) {
            // Every NaN becomes the one whose low half is zero, so rounding cannot carry it into a number.
            int sum = Float.floatToIntBits(sums[i]);
            bits[i] = (short) ((sum + 0x7fff + ((sum >>> 16) & 1)) >>> 16);
        }
        block(target, offset, bytes).asShortBuffer().put(bits, 0, count);
    }

    private static ByteBuffer block(ByteBuffer values, int offset, int bytes) {
        return values.slice(values.position() + offset, bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
