package io.ringfire.internal.graph;

import java.util.List;

/** A primitive that runs on a batch of channels-last rows, which a backend may ask to have padded. */
public sealed interface KernelOp extends PrimitiveOp
        permits ConvolutionOp, TransposedConvolutionOp, LinearOp, RecurrentOp, BatchNormOp, PoolOp {
    @Override
    default Term expand(List<Term> inputs) {
        return new Term(this, List.of(inputs.get(0).forEachRow()));
    }
}
