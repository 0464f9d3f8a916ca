package io.ringfire.internal.testing;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Window;
import io.ringfire.internal.plan.ConvolutionStep;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Precision;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Convolutions with groups, dilation or one axis. */
public interface ConvolutionContract extends BackendUnderTest {
    private static Named<ConvolutionStep.Geometry> square(
            String name, int side, int in, int out, int groups, Window window) {
        return Named.of(name, new ConvolutionStep.Geometry(new Domain(5, side, side, in), out, window, window, groups));
    }

    private static Named<ConvolutionStep.Geometry> line(
            String name, int length, int in, int out, int groups, Window window) {
        return Named.of(
                name, new ConvolutionStep.Geometry(new Domain(2, 1, length, in), out, Window.POINT, window, groups));
    }

    static Stream<Named<ConvolutionStep.Geometry>> geometries() {
        return Stream.of(
                Named.of(
                        "patches",
                        new ConvolutionStep.Geometry(
                                new Domain(3, 8, 12, 8), 16, new Window(4, 4, 0, 1), new Window(4, 4, 0, 1))),
                square("depthwise", 9, 24, 24, 24, new Window(3, 1, 1)),
                square("depthwise with a stride", 16, 96, 96, 96, new Window(3, 2, 1)),
                square("depthwise on one pixel", 1, 40, 40, 40, new Window(3, 1, 1)),
                square("depthwise down to one pixel", 2, 72, 72, 72, new Window(3, 2, 1)),
                square("depthwise, wide and dilated", 11, 8, 8, 8, new Window(5, 2, 3, 2)),
                square("depthwise with more padding than kernel", 3, 8, 8, 8, new Window(2, 3, 4)),
                square("depthwise with more channels than a tile", 2, 2056, 2056, 2056, new Window(2, 1, 1)),
                square("three filters for each channel", 6, 5, 15, 5, new Window(3, 1, 1)),
                square("groups of 3 to 7 channels", 7, 9, 21, 3, new Window(3, 2, 0)),
                square("two large groups", 6, 64, 128, 2, new Window(3, 1, 1)),
                square("a linear layer in groups", 1, 10, 6, 2, Window.POINT),
                square("dilated", 12, 8, 16, 1, new Window(3, 1, 2, 2)),
                square("dilated, with a stride, filling its input", 7, 8, 8, 1, new Window(3, 2, 0, 3)),
                square("one dilated tap", 4, 8, 8, 1, new Window(1, 2, 0, 3)),
                Named.of(
                        "another window on each axis",
                        new ConvolutionStep.Geometry(
                                new Domain(3, 8, 13, 6), 10, new Window(2, 1, 1, 3), new Window(4, 3, 2, 2), 2)),
                line("a long line", 59_049, 8, 8, 1, new Window(3, 3, 0)),
                line("a dilated line", 301, 16, 8, 1, new Window(3, 1, 16, 16)),
                line("a depthwise line", 2187, 16, 16, 16, new Window(7, 2, 3)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("geometries")
    default void everyPassOfAConvolutionAgrees(ConvolutionStep.Geometry geometry) {
        for (Precision precision : precisions()) {
            stepByStep(steps -> checkEveryPass(steps, geometry, precision.activations()));
        }
    }

    static void checkEveryPass(StepByStep steps, ConvolutionStep.Geometry geometry, DataType type) {
        for (ConvolutionStep.Pass pass : ConvolutionStep.Pass.values()) {
            steps.check(List.of(new ConvolutionStep(
                    pass.name(),
                    pass,
                    geometry,
                    steps.random("x", type, geometry.input().points()),
                    steps.random("w", type, geometry.filter().points()),
                    steps.random("y", type, geometry.output().points()))));
        }
    }
}
