package io.ringfire.internal.plan;

import java.util.List;

/**
 * Matrix products over two batch axes: c = a b, where a is m by k and b is k by n. In each operand the rows or the columns
 * are contiguous, and in {@code c} the columns. Products are summed in fp32 or better.
 */
public record MatmulStep(String label, int outer, int inner, int m, int n, int k, Matrices a, Matrices b, Matrices c)
        implements Step {
    /** Where the elements lie, by the stride of each axis. */
    public record Matrices(Slice slice, long outer, long inner, long row, long column) {
        public long index(int outerIndex, int innerIndex, int rowIndex, int columnIndex) {
            return outerIndex * outer + innerIndex * inner + rowIndex * row + columnIndex * column;
        }
    }

    @Override
    public List<Slice> reads() {
        return List.of(a.slice(), b.slice());
    }

    @Override
    public List<Slice> writes() {
        return List.of(c.slice());
    }
}
