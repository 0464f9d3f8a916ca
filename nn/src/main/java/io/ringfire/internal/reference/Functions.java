package io.ringfire.internal.reference;

import io.ringfire.internal.graph.Fn;

/** Each {@link Fn} in fp64. */
public final class Functions {
    private static final double SERIES_LIMIT = 3;
    private static final int FRACTION_DEPTH = 80;

    private Functions() {}

    /** Arguments beyond the function's arity are ignored. */
    public static double apply(Fn fn, double a, double b, double c) {
        return switch (fn) {
            case ADD -> a + b;
            case SUBTRACT -> a - b;
            case MULTIPLY -> a * b;
            case DIVIDE -> a / b;
            case MAX -> Math.max(a, b);
            case MIN -> Math.min(a, b);
            case LESS -> a < b ? 1 : 0;
            case EQUAL -> a == b ? 1 : 0;
            case SELECT -> a != 0 ? b : c;
            case IS_FINITE -> Double.isFinite(a) ? 1 : 0;
            case SQRT -> Math.sqrt(a);
            case RSQRT -> 1 / Math.sqrt(a);
            case SIGMOID -> 1 / (1 + Math.exp(-a));
            case TANH -> Math.tanh(a);
            case EXP -> Math.exp(a);
            case LOG -> Math.log(a);
            case SOFTPLUS -> Math.max(a, 0) + Math.log1p(Math.exp(-Math.abs(a)));
            case ERF -> 2 * fromZero(a * Math.sqrt(2));
            case SIN -> Math.sin(a);
            case COS -> Math.cos(a);
            case POW -> Math.pow(a, b);
            case GELU -> a * normalDistribution(a);
            case GELU_SLOPE -> normalDistribution(a) + a * normalDensity(a);
        };
    }

    private static double normalDensity(double x) {
        return Math.exp(-x * x / 2) / Math.sqrt(2 * Math.PI);
    }

    /** The normal distribution from 0 to x. Near zero it is the density times x + x^3/3 + x^5/15 + ... */
    private static double fromZero(double x) {
        if (!(Math.abs(x) < SERIES_LIMIT)) {
            return normalDistribution(x) - 0.5;
        }
        double sum = 0;
        double term = x;
        for (int odd = 3; sum + term != sum; odd += 2) {
            sum += term;
            term *= x * x / odd;
        }
        return sum * normalDensity(x);
    }

    /** In the tails, by Laplace's continued fraction. */
    private static double normalDistribution(double x) {
        double size = Math.abs(x);
        if (size < SERIES_LIMIT) {
            return 0.5 + fromZero(x);
        }
        double fraction = size;
        for (int depth = FRACTION_DEPTH; depth >= 1; depth--) {
            fraction = size + depth / fraction;
        }
        double tail = normalDensity(x) / fraction;
        return x < 0 ? tail : 1 - tail;
    }
}
