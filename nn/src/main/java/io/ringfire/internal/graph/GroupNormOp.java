package io.ringfire.internal.graph;

import static io.ringfire.internal.common.BadInputException.require;

import java.util.List;
import java.util.stream.IntStream;

/** PyTorch's {@code GroupNorm}: each row's statistics are taken over a group of channels and all positions. */
public record GroupNormOp(int groups, double epsilon) implements CompositeOp {
    public GroupNormOp {
        require(groups >= 1, "group norm needs 1 or more groups, not %d", groups);
        LayerNormOp.requireEpsilon(epsilon);
    }

    @Override
    public Term expand(List<Term> inputs) {
        Term x = inputs.get(0);
        Shape channels = Shape.of(x.shape().channels());
        int rank = x.shape().rank();
        require(
                channels.size(0) % groups == 0,
                "%d channels cannot be cut into %d equal groups",
                channels.size(0),
                groups);
        Term wide = x.widened();
        Term centred = wide.minus(groupMean(wide));
        Term scale = groupMean(centred.times(centred))
                .plus(epsilon)
                .apply(Fn.RSQRT)
                .times(Term.of(new ParameterOp("weight", channels, 1, 0)).along(0, rank));
        return centred.times(scale)
                .plus(Term.of(new ParameterOp("bias", channels, 0, 0)).along(0, rank))
                .typedAs(x);
    }

    /** For each channel. Positions are summed first, which channels-last memory favours. */
    private Term groupMean(Term x) {
        int rank = x.shape().rank();
        Term grouped = (rank == 1 ? x : x.mean(IntStream.range(1, rank).toArray())).reshape(groups, -1);
        return grouped.mean(1).broadcast(grouped.shape()).along(0, rank);
    }
}
