package io.ringfire.internal.testing;

import static io.ringfire.internal.testing.StepByStep.result;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.graph.Fn;
import io.ringfire.internal.plan.Domain;
import io.ringfire.internal.plan.Expr;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.Precision;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.Slice;
import io.ringfire.internal.plan.Step;
import io.ringfire.internal.plan.View;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Maps and sums through views that are not dense: parts of tensors, transposes, time steps and tables. */
public interface ViewContract extends BackendUnderTest {
    private static Step map(String label, Domain domain, View target, Expr value) {
        return new MapStep(label, domain, DataType.F32, List.of(new MapStep.Store(target, value)));
    }

    /** One sum for each row and channel. */
    private static Step rowSums(String label, Domain domain, Slice target, Expr term) {
        return new ReduceStep(label, domain, DataType.F32, 1, 0, domain.n(), List.of(new ReduceStep.Sum(target, term)));
    }

    private static Slice from(Slice slice, long first) {
        return slice.part(first, slice.elements() - first);
    }

    @ParameterizedTest(name = "{2} of {0} channels from {1}")
    @CsvSource({"40, 3, 32", "40, 8, 16", "13, 6, 6", "2120, 2, 2100", "8, 7, 1"})
    default void aRunOfChannelsIsCutOutAndPutBackBesideItsNeighbours(int all, int first, int count) {
        Domain whole = new Domain(3, 5, 7, all);
        Domain part = new Domain(3, 5, 7, count);
        for (Precision precision : precisions()) {
            stepByStep(steps -> {
                Slice x = steps.random("x", precision.activations(), whole.points());
                View run = View.strided(from(x, first), 35L * all, 7L * all, all, 1);
                View cut = View.dense(result("cut", x.type(), part.points()), part);
                steps.check(List.of(
                        map("cut", part, cut, Expr.load(run)),
                        map("put back", part, run, Expr.load(cut).times(-2)),
                        rowSums("sums", part, result("sums", DataType.F64, 3L * count), Expr.load(run))));
            });
        }
    }

    @ParameterizedTest(name = "{0} steps of {1} channels")
    @CsvSource({"27, 24", "701, 8", "3, 2050"})
    default void transposesAndTablesWithOneValueForEachLineAgree(int length, int channels) {
        Domain domain = new Domain(3, 1, length, channels);
        long row = (long) length * channels;
        for (Precision precision : precisions()) {
            stepByStep(steps -> {
                DataType type = precision.activations();
                View x = View.dense(steps.random("x", type, domain.points()), domain);
                View planar = View.strided(result("planar", type, domain.points()), row, 0, 1, length);
                View lines = View.strided(steps.random("lines", DataType.F32, 3L * length), length, 0, 1, 0);
                View timeFirst = View.strided(result("time", type, domain.points()), channels, 0, 3L * channels, 1);
                steps.check(List.of(
                        map("to planes", domain, planar, Expr.load(x).times(Expr.load(lines))),
                        map("to time first", domain, timeFirst, Expr.load(planar))));
            });
        }
    }

    @ParameterizedTest(name = "{0} lines of {1}, {2} apart")
    @CsvSource({"3, 59049, 59056", "20001, 5, 8", "2100, 130, 136", "7, 1, 8"})
    default void sumsAlongLinesAgree(int lines, int length, int pitch) {
        Domain domain = new Domain(lines, 1, length, 1);
        stepByStep(steps -> {
            Slice x = steps.random("x", precisions().get(0).activations(), (long) lines * pitch);
            Expr value = Expr.load(View.strided(x, pitch, 0, 1, 0));
            steps.check(List.of(rowSums("squares", domain, result("sums", DataType.F64, lines), value.times(value))));
        });
    }

    @Test
    default void theStepsOfALongSequenceAgree() {
        stepByStep(steps -> steps.check(recurrence(steps.random("x", DataType.F32, 2 * 150 * 7), 150)));
    }

    /**
     * For two rows of 7 channels, three steps for each time. They reach it by a shift, by the rest of a slice and by a
     * part of one.
     */
    static List<Step> recurrence(Slice x, int times) {
        Domain domain = new Domain(2, 1, 1, 7);
        long row = 7L * times;
        Slice states = result("states", DataType.F32, 14L * times);
        Slice sums = result("sums", DataType.F64, 14L * times);
        List<Step> steps = new ArrayList<>();
        for (int t = 0; t < times; t++) {
            View now = new View(x, View.Walk.by(row), View.Walk.STILL, new View.Walk(7, 1, t), 1);
            View next = View.strided(from(x, 7L * ((t + 1) % times)), row, 0, 0, 1);
            View state = View.dense(states.part(14L * t, 14), domain);
            steps.add(map("state " + t, domain, state, Expr.load(now).apply(Fn.TANH)));
            steps.add(map("carry " + t, domain, next, Expr.load(next).minus(Expr.load(state))));
            steps.add(rowSums("sum " + t, domain, sums.part(14L * t, 14), Expr.load(now)));
        }
        return steps;
    }
}
