package io.ringfire.internal.graph;

/** The functions in an expression. Comparisons give 1 or 0, and are false for NaN. */
public enum Fn {
    ADD(2),
    SUBTRACT(2),
    MULTIPLY(2),
    DIVIDE(2),
    /** NaN if either is, unlike C's {@code fmax}. */
    MAX(2),
    /** NaN if either is. */
    MIN(2),
    LESS(2),
    EQUAL(2),
    /** The second argument if the first is not 0, else the third. The other one has no effect, even if NaN. */
    SELECT(3),
    IS_FINITE(1),
    SQRT(1),
    /** 1 / sqrt(x). */
    RSQRT(1),
    /** 1 / (1 + exp(-x)). */
    SIGMOID(1),
    TANH(1),
    EXP(1),
    LOG(1),
    /** log(1 + exp(x)), without overflow. */
    SOFTPLUS(1),
    ERF(1),
    SIN(1),
    COS(1),
    POW(2),
    /** x times the standard normal distribution function. */
    GELU(1),
    /** The derivative of GELU. */
    GELU_SLOPE(1);

    private final int arity;

    Fn(int arity) {
        this.arity = arity;
    }

    /** Whether it has a gradient with respect to an argument. */
    public boolean isDifferentiable(int argument) {
        return this != LESS && this != EQUAL && this != IS_FINITE && (this != SELECT || argument > 0);
    }

    public int arity() {
        return arity;
    }
}
