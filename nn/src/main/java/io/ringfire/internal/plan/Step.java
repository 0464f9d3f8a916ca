package io.ringfire.internal.plan;

import java.util.List;

/**
 * One unit of device work. A step gives the same bits for the same inputs, every time. Only a {@link MapStep} or an
 * {@link ExchangeStep} may write what it reads.
 */
public sealed interface Step
        permits PointwiseStep,
                ConvolutionStep,
                PoolStep,
                PoolGradientStep,
                GatherStep,
                MaskStep,
                MatmulStep,
                AttentionStep,
                TakeStep,
                ExchangeStep {
    /** The layer and pass that the step belongs to, for people. */
    String label();

    List<Slice> reads();

    List<Slice> writes();
}
