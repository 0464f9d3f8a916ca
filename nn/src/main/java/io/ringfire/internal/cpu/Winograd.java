package io.ringfire.internal.cpu;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The transforms of Winograd's F(4 x 4, 3 x 3), which gets 16 outputs from 36 products instead of 144. A line of the
 * output is OUTPUT (FILTER g * INPUT d), with * element by element. See Lavin and Gray, "Fast Algorithms for
 * Convolutional Neural Networks", 2016.
 */
final class Winograd {
    static final int TAPS = 3;
    static final int OUTPUTS = 4;
    static final int SIDE = OUTPUTS + TAPS - 1;

    /** With infinity, where the polynomials are evaluated. Rounding costs under half of what it does with 1 and 2. */
    private static final double[] POINTS = {0, 0.625, -0.625, 1.5, -1.5};

    static final PatchTransform INPUT = new PatchTransform(
            IntStream.range(0, SIDE).mapToObj(Winograd::vanishingAtAllBut).toArray(double[][]::new));
    static final PatchTransform FILTER = new PatchTransform(filter());
    static final PatchTransform OUTPUT = new PatchTransform(powers(OUTPUTS)).transposed();

    private Winograd() {}

    /** The coefficients, lowest first, of the monic polynomial whose roots are the other finite points. */
    private static double[] vanishingAtAllBut(int point) {
        double[] coefficients = new double[SIDE];
        coefficients[0] = 1;
        for (int root = 0; root < POINTS.length; root++) {
            for (int i = SIDE - 1; i >= 0 && root != point; i--) {
                coefficients[i] = (i == 0 ? 0 : coefficients[i - 1]) - POINTS[root] * coefficients[i];
            }
        }
        return coefficients;
    }

    /** Evaluates a polynomial of that many coefficients at each point; at infinity, that gives the highest. */
    private static double[][] powers(int count) {
        double[][] rows = new double[SIDE][count];
        for (int point = 0; point < POINTS.length; point++) {
            double x = POINTS[point];
            Arrays.setAll(rows[point], power -> Math.pow(x, power));
        }
        rows[SIDE - 1][count - 1] = 1;
        return rows;
    }

    /** The filter takes the denominators of Lagrange's interpolation. */
    private static double[][] filter() {
        double[][] rows = powers(TAPS);
        for (int point = 0; point < POINTS.length; point++) {
            double x = POINTS[point];
            double[] row = rows[point];
            double denominator = Arrays.stream(POINTS)
                    .filter(other -> other != x)
                    .reduce(1, (product, other) -> product * (x - other));
            Arrays.setAll(row, power -> row[power] / denominator);
        }
        return rows;
    }
}
