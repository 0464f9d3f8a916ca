package io.ringfire.internal.plan;

import io.ringfire.internal.common.DataType;
import java.util.List;
import java.util.stream.Stream;

/**
 * Sums expressions for each group of rows and each channel. Row n is in group {@code (n + shift) / groupSize}, and
 * each target is a dense [groups, channels] table, written whole: a group with no row here gets zeros.
 *
 * <p>Terms are evaluated in {@code arithmetic}. Partial sums of at most 64 terms may use that type too; the rest of
 * the sum is in fp64, since variances are differences of these sums.
 *
 * @param stores written in the same pass, as by a {@link MapStep}; they overlap nothing that the step reads
 */
public record ReduceStep(
        String label,
        Domain domain,
        DataType arithmetic,
        int groupSize,
        int shift,
        int groups,
        List<Sum> sums,
        List<MapStep.Store> stores)
        implements PointwiseStep {
    /** One sum and where it goes. */
    public record Sum(Slice target, Expr term) {}

    public ReduceStep(
            String label, Domain domain, DataType arithmetic, int groupSize, int shift, int groups, List<Sum> sums) {
        this(label, domain, arithmetic, groupSize, shift, groups, sums, List.of());
    }

    public ReduceStep with(List<Sum> otherSums, List<MapStep.Store> otherStores) {
        return new ReduceStep(label, domain, arithmetic, groupSize, shift, groups, otherSums, otherStores);
    }

    public boolean groupsRowsLike(ReduceStep other) {
        return groupSize == other.groupSize && shift == other.shift && groups == other.groups;
    }

    public List<Expr> terms() {
        return sums.stream().map(Sum::term).toList();
    }

    /** The terms, and then the values of the stores. */
    @Override
    public List<Expr> values() {
        return Stream.concat(terms().stream(), stores.stream().map(MapStep.Store::value))
                .toList();
    }

    @Override
    public List<Slice> writes() {
        return Stream.concat(
                        sums.stream().map(Sum::target),
                        stores.stream().map(store -> store.target().slice()))
                .toList();
    }
}
