package io.ringfire.internal.testing;

/** What every backend must do with single steps. */
public interface StepContract
        extends ConvolutionContract, PickContract, ViewContract, FunctionContract, GeneralContract, AttentionContract {}
