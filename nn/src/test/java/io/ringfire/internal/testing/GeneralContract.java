package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.StepByStep.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.ringfire.internal.backend.Backend;
import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.MatmulStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.TakeStep;
import io.ringfire.internal.plan.View;
import io.ringfire.internal.planner.layout.Placement;
import io.ringfire.nn.Augmentation;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The {@link GeneralCases}, and the steps that only they need. */
public interface GeneralContract extends ShortRowsContract {
    @ParameterizedTest
    @ValueSource(strings = {"pixels", "bert", "tokens"})
    default void eachStepOfAGeneralCaseAgreesWithTheReference(String name) {
        checkSteps(name);
    }

    @ParameterizedTest
    @Tag("long")
    @ValueSource(
            strings = {
                "unet",
                "vit",
                "table",
                "two-outputs",
                "focal",
                "class-weights",
                "multilabel",
                "positive-weights",
                "soft-labels"
            })
    default void eachStepOfTheOtherGeneralCasesAgreesWithTheReference(String name) {
        checkSteps(name);
    }

    private void checkSteps(String name) {
        Experiment experiment = TorchFixture.general(name).experiment();
        experiment.augmentation =
                name.equals("pixels") ? Augmentation.none().withCrop(4).withFlip(true) : Augmentation.none();
        for (Precision precision : precisions()) {
            try (Backend backend = open()) {
                new PlanCheck(experiment, new Placement(0, 1, 5), 4).training(backend, precision);
            }
        }
    }

    @ParameterizedTest
    @Tag("long")
    @MethodSource("io.ringfire.internal.testing.GeneralCases#names")
    default void aGeneralCaseAgreesWithPyTorchOnThreeRanks(String name) {
        TorchFixture fixture = TorchFixture.general(name);
        Experiment.Outcome got = fixture.experiment().run(this::open, Precision.FP32, 3, 5);
        fixture.assertOneStepAgrees(got);
        // Only the U-Net has kinks.
        if (!name.equals("unet")) {
            fixture.assertFiveStepsAgree(got);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 100, 1500, 20_001})
    default void rowsOfAnyLengthAreReducedAndPassNanOn(int length) {
        stepByStep(steps -> {
            Domain domain = new Domain(2, 1, 3, length);
            Slice x = steps.random("x", DataType.F32, domain.points());
            steps.put(x.part(length + length / 2, 1), Double.NaN);
            Expr term = Expr.load(View.dense(x, domain)).minus(Expr.of(4));
            Function<String, View> rows = name -> View.dense(result(name, DataType.F32, 6), new Domain(2, 1, 3, 1));
            steps.check(List.of(new RowReduceStep(
                    "rows",
                    domain,
                    DataType.F32,
                    List.of(
                            new RowReduceStep.Result(true, rows.apply("largest"), term),
                            new RowReduceStep.Result(false, rows.apply("sum"), term)),
                    List.of(new MapStep.Store(
                            View.dense(result("kept", DataType.F32, domain.points()), domain), term)))));
        });
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 1, false, false", "70, 35, 19, false, true", "5, 67, 33, true, false", "1, 9, 40, true, true"})
    default void productsAgreeInEachOrientation(int m, int n, int k, boolean turnA, boolean turnB) {
        for (Precision precision : precisions()) {
            stepByStep(steps -> {
                DataType type = precision.activations();
                steps.check(List.of(new MatmulStep(
                        "product",
                        2,
                        3,
                        m,
                        n,
                        k,
                        new MatmulStep.Matrices(
                                steps.random("a", type, 6L * m * k),
                                3L * m * k,
                                (long) m * k,
                                turnA ? 1 : k,
                                turnA ? m : 1),
                        new MatmulStep.Matrices(
                                steps.random("b", type, 3L * k * n), 0, (long) k * n, turnB ? 1 : n, turnB ? k : 1),
                        new MatmulStep.Matrices(result("c", type, 6L * m * n), 3L * m * n, n, 3L * n, 1))));
            });
        }
    }

    @Test
    default void takingGivesNanForAnIdThatIsNoRowAndScatteringSumsRepeatedIds() {
        stepByStep(steps -> {
            Slice ids = steps.given(
                    "ids",
                    DataType.F32,
                    DoubleStream.concat(
                                    DoubleStream.of(-1, 50, 2.5, Double.NaN),
                                    new Random(1).ints(300, 0, 40).asDoubleStream())
                            .toArray());
            Slice taken = result("taken", DataType.F32, 304 * 130);
            steps.check(List.of(
                    new TakeStep("take", false, 130, ids, steps.random("table", DataType.F32, 50 * 130), taken),
                    new TakeStep("scatter", true, 130, ids, result("sums", DataType.F32, 50 * 130), taken)));
            assertThat(Arrays.stream(steps.get(taken)).filter(Double::isNaN)).hasSize(4 * 130);
        });
    }
}
