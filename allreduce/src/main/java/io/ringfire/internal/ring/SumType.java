package io.ringfire.internal.ring;

/** What an all-reduce sums. Values are little-endian, whatever order their buffer declares. */
public enum SumType {
    FLOAT32(Float.BYTES),
    FLOAT64(Double.BYTES),
    /** Added in fp32, and rounded to the nearest whenever a sum is stored or passed on. */
    BFLOAT16(Short.BYTES);

    private final int bytes;

    SumType(int bytes) {
        this.bytes = bytes;
    }

    public int bytes() {
        return bytes;
    }
}
