package io.ringfire.internal.plan;

import io.ringfire.internal.common.DataType;
import java.util.List;
import java.util.stream.Stream;

/**
 * Reduces expressions over the innermost axis. A maximum is NaN if a term is.
 *
 * @param stores written in the same pass, as by a {@link MapStep}; they overlap nothing that the step reads
 */
public record RowReduceStep(
        String label, Domain domain, DataType arithmetic, List<Result> results, List<MapStep.Store> stores)
        implements PointwiseStep {
    /** A sum or a maximum, and where it goes. The target's channel stride is 0. */
    public record Result(boolean maximum, View target, Expr term) {}

    /** The terms, and then the values of the stores. */
    @Override
    public List<Expr> values() {
        return Stream.concat(results.stream().map(Result::term), stores.stream().map(MapStep.Store::value))
                .toList();
    }

    @Override
    public List<Slice> writes() {
        return Stream.concat(
                        results.stream().map(Result::target), stores.stream().map(MapStep.Store::target))
                .map(View::slice)
                .toList();
    }
}
