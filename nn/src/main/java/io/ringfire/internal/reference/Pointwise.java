package io.ringfire.internal.reference;

import io.ringfire.internal.common.DataType;
import io.ringfire.internal.plan.MapStep;
import io.ringfire.internal.plan.ReduceStep;
import io.ringfire.internal.plan.RowReduceStep;
import io.ringfire.internal.plan.View;
import java.nio.ByteBuffer;
import java.util.List;

/** {@link MapStep}, {@link ReduceStep} and {@link RowReduceStep}. */
final class Pointwise {
    private Pointwise() {}

    static void map(MapStep step, SliceValues slices) {
        Evaluator evaluator = new Evaluator(step.values(), slices);
        View[] targets = step.stores().stream().map(MapStep.Store::target).toArray(View[]::new);
        ByteBuffer[] memory = step.writes().stream().map(slices::bytes).toArray(ByteBuffer[]::new);
        Evaluator.forEach(step.domain(), (n, h, w, c) -> {
            evaluator.moveTo(n, h, w, c);
            for (int i = 0; i < targets.length; i++) {
                DataType type = targets[i].slice().type();
                type.put(memory[i], Math.toIntExact(targets[i].index(n, h, w, c) * type.bytes()), evaluator.value(i));
            }
        });
    }

    static void reduce(ReduceStep step, SliceValues slices) {
        map(new MapStep(step.label(), step.domain(), step.arithmetic(), step.stores()), slices);
        Evaluator evaluator = new Evaluator(step.terms(), slices);
        int channels = step.domain().c();
        double[][] sums = new double[step.sums().size()][step.groups() * channels];
        Evaluator.forEach(step.domain(), (n, h, w, c) -> {
            evaluator.moveTo(n, h, w, c);
            int group = (n + step.shift()) / step.groupSize();
            for (int i = 0; i < sums.length; i++) {
                sums[i][group * channels + c] += evaluator.value(i);
            }
        });
        for (int i = 0; i < sums.length; i++) {
            slices.write(step.sums().get(i).target(), sums[i]);
        }
    }

    static void reduceRows(RowReduceStep step, SliceValues slices) {
        map(new MapStep(step.label(), step.domain(), step.arithmetic(), step.stores()), slices);
        List<RowReduceStep.Result> results = step.results();
        Evaluator evaluator =
                new Evaluator(results.stream().map(RowReduceStep.Result::term).toList(), slices);
        double[] totals = new double[results.size()];
        Evaluator.forEach(step.domain(), (n, h, w, c) -> {
            evaluator.moveTo(n, h, w, c);
            for (int i = 0; i < totals.length; i++) {
                double term = evaluator.value(i);
                totals[i] = c == 0 ? term : results.get(i).maximum() ? Math.max(totals[i], term) : totals[i] + term;
                if (c == step.domain().c() - 1) {
                    slices.put(
                            results.get(i).target().slice(),
                            results.get(i).target().index(n, h, w, 0),
                            totals[i]);
                }
            }
        });
    }
}
