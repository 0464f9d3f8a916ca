package io.ringfire.internal.cpu;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Multiplies square patches by a small matrix, first along columns and then along rows. Each element of a patch is a
 * tile of numbers.
 */
final class PatchTransform {
    /** Reads or writes the tile at one place of the patch. */
    interface Place {
        void move(int y, int x, float[] tile);
    }

    /** The entries of a row that are not zero. */
    private static final class Row {
        final int[] columns;
        final float[] factors;

        Row(double[] entries) {
            columns = IntStream.range(0, entries.length)
                    .filter(column -> entries[column] != 0)
                    .toArray();
            factors = new float[columns.length];
            for (int i = 0; i < columns.length; i++) {
                factors[i] = (float) entries[columns[i]];
            }
        }
    }

    private final double[][] matrix;
    private final Row[] rows;

    PatchTransform(double[][] matrix) {
        this.matrix = matrix;
        rows = Arrays.stream(matrix).map(Row::new).toArray(Row[]::new);
    }

    PatchTransform transposed() {
        double[][] columns = new double[matrix[0].length][];
        Arrays.setAll(
                columns,
                column -> Arrays.stream(matrix).mapToDouble(row -> row[column]).toArray());
        return new PatchTransform(columns);
    }

    /** The same transform, of a patch that is rotated by 180 degrees. */
    PatchTransform turned() {
        return new PatchTransform(Arrays.stream(matrix)
                .map(row -> IntStream.range(0, row.length)
                        .mapToDouble(column -> row[row.length - 1 - column])
                        .toArray())
                .toArray(double[][]::new));
    }

    void apply(Place source, Place target, int size, ThreadScratch threadScratch) {
        int side = matrix[0].length;
        // The first scratch tiles hold one column of the patch, and each further line of them a row of the half result.
        for (int x = 0; x < side; x++) {
            for (int y = 0; y < side; y++) {
                source.move(y, x, threadScratch.floats(y));
            }
            for (int y = 0; y < rows.length; y++) {
                combine(rows[y], threadScratch, 0, threadScratch.floats((y + 1) * side + x), size);
            }
        }
        float[] result = threadScratch.floats(0);
        for (int y = 0; y < rows.length; y++) {
            for (int x = 0; x < rows.length; x++) {
                combine(rows[x], threadScratch, (y + 1) * side, result, size);
                target.move(y, x, result);
            }
        }
    }

    private static void combine(Row row, ThreadScratch threadScratch, int first, float[] result, int size) {
        int[] at = row.columns;
        float[] by = row.factors;
        float[] a = threadScratch.floats(first + at[0]);
        int done = 1;
        if (at.length < 3) {
            scale(a, by[0], result, size);
        } else {
            float[] b = threadScratch.floats(first + at[1]);
            float[] c = threadScratch.floats(first + at[2]);
            if (at.length == 3) {
                three(a, b, c, by, result, size);
                done = 3;
            } else {
                four(a, b, c, threadScratch.floats(first + at[3]), by, result, size);
                done = 4;
            }
        }
        for (int i = done; i < at.length; i++) {
            addScaled(threadScratch.floats(first + at[i]), by[i], result, size);
        }
    }

    private static void scale(float[] a, float factor, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] = factor * a[i];
        }
    }

    private static void addScaled(float[] a, float factor, float[] result, int size) {
        for (int i = 0; i < size; i++) {
            result[i] += factor * a[i];
        }
    }

    private static void three(float[] a, float[] b, float[] c, float[] by, float[] result, int size) {
        float p = by[0];
        float q = by[1];
        float r = by[2];
        for (int i = 0; i < size; i++) {
            result[i] = p * a[i] + q * b[i] + r * c[i];
        }
    }

    private static void four(float[] a, float[] b, float[] c, float[] d, float[] by, float[] result, int size) {
        float p = by[0];
        float q = by[1];
        float r = by[2];
        float s = by[3];
        for (int i = 0; i < size; i++) {
            result[i] = (p * a[i] + q * b[i]) + (r * c[i] + s * d[i]);
        }
    }
}
