package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.StepByStep.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.reference.Functions;
import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The members of {@link Fn}. */
public interface FunctionContract extends BackendUnderTest {
    /** Agreement of whole tensors would let a large value hide the error in a small one. */
    @ParameterizedTest
    @EnumSource(names = {"SQRT", "SIGMOID", "TANH", "EXP", "LOG", "SOFTPLUS", "ERF", "RSQRT"})
    default void aFunctionIsAccurateAtEachPointFromTinyToHuge(Fn fn) {
        double[] samples = DoubleStream.of(
                        0, 1e-30, 1e-9, 9e-5, 2e-4, 0.03, 0.6, 5, 19, 80, 1e3, 1e30, 1 / 0.0, 0 / 0.0)
                .flatMap(x -> DoubleStream.of((float) x, (float) -x))
                .toArray();
        stepByStep(steps -> {
            Expr x = Expr.load(View.perChannel(steps.given("x", DataType.F32, samples)));
            Slice y = result("y", DataType.F32, samples.length);
            steps.check(List.of(new MapStep(
                    fn.name(),
                    new Domain(1, 1, 1, samples.length),
                    DataType.F32,
                    List.of(new MapStep.Store(View.perChannel(y), x.apply(fn))))));
            double[] got = steps.get(y);
            for (int i = 0; i < samples.length; i++) {
                double want = Functions.apply(fn, samples[i], 0, 0);
                if (Double.isFinite(want)) {
                    assertThat(got[i]).as("%s(%s)", fn, samples[i]).isCloseTo(want, withinPercentage(1e-3));
                }
            }
        });
    }
}
