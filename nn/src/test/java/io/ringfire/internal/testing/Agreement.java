package io.ringfire.internal.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.weights.TensorData;
import io.ringfire.internal.weights.Weights;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The measure by which two results agree: relative error in the 2-norm, absolute where the true value is zero. */
public final class Agreement {
    /** A true value this small is a zero plus fp64's rounding. */
    private static final double ZERO = 1e-13;

    private Agreement() {}

    /** The sums of squares of a difference and of the true value. */
    private static final class Squares {
        private double difference;
        private double size;

        Squares add(double[] got, double[] want) {
            assertThat(got.length).isEqualTo(want.length).isPositive();
            for (int i = 0; i < want.length; i++) {
                difference += (got[i] - want[i]) * (got[i] - want[i]);
                size += want[i] * want[i];
            }
            return this;
        }

        double error() {
            return Math.sqrt(Math.sqrt(size) < ZERO ? difference : difference / size);
        }
    }

    public static double error(double[] got, double[] want) {
        return new Squares().add(got, want).error();
    }

    /** Over all tensors of {@code want} as one vector. */
    public static double error(Weights got, Weights want) {
        assertThat(want.tensors()).as("the tensors to compare").isNotEmpty();
        Squares squares = new Squares();
        want.tensors().forEach((name, tensor) -> squares.add(got.get(name).values(), tensor.values()));
        return squares.error();
    }

    public static void assertAgrees(String what, double[] got, double[] want, double tolerance) {
        assertWithin(what, error(got, want), tolerance);
    }

    /** NaN fails. */
    private static void assertWithin(String what, double error, double tolerance) {
        if (!(error <= tolerance)) {
            throw new AssertionError(String.format("%s is off by %.3g; the limit is %.3g", what, error, tolerance));
        }
    }

    /** Each tensor of {@code want} on its own. */
    public static void assertEachAgrees(String what, Weights got, Weights want, double tolerance) {
        assertThat(want.tensors()).isNotEmpty();
        want.tensors()
                .forEach((name, tensor) ->
                        assertAgrees(what + " " + name, got.get(name).values(), tensor.values(), tolerance));
    }

    /** All tensors of {@code want} as one vector. */
    public static void assertAllAgree(String what, Weights got, Weights want, double tolerance) {
        assertWithin(what, error(got, want), tolerance);
    }

    /** The limits for five steps of a smooth network in fp32. */
    public static void assertSmoothRunsAgree(Weights start, Weights got, Weights want) {
        assertAllAgree("weight change", change(start, got), change(start, want), 1e-3);
        assertStatisticsAgree(got, want, 1e-5);
    }

    /** Where {@code want} has no running statistics, there is nothing to compare, and {@code got} must have none either. */
    public static void assertStatisticsAgree(Weights got, Weights want, double tolerance) {
        assertThat(statistics(got).tensors().keySet())
                .isEqualTo(statistics(want).tensors().keySet());
        if (!statistics(want).tensors().isEmpty()) {
            assertAllAgree("statistics", got, statistics(want), tolerance);
        }
    }

    /** The running statistics among some weights. */
    public static Weights statistics(Weights weights) {
        return filter(weights, name -> name.contains(".running_"));
    }

    /** How each learned tensor has moved. */
    public static Weights change(Weights before, Weights after) {
        Map<String, TensorData> changes = new TreeMap<>();
        filter(after, name -> !name.contains(".running_") && !name.endsWith(".num_batches_tracked"))
                .tensors()
                .forEach((name, tensor) -> {
                    double[] now = tensor.values();
                    double[] then = before.get(name).values();
                    changes.put(name, TensorData.of(DataType.F64, tensor.shape(), i -> now[i] - then[i]));
                });
        return new Weights(changes);
    }

    private static Weights filter(Weights weights, Predicate<String> keep) {
        Map<String, TensorData> kept = new TreeMap<>(weights.tensors());
        kept.keySet().removeIf(keep.negate());
        return new Weights(kept);
    }
}
