package io.ringfire.internal.planner.layout;

/**
 * What shapes a training step, beyond the network.
 *
 * @param maxGradientNorm the length to which all gradients together are clipped; 0 for none
 * @param normGroupSize 0 means the whole batch
 */
public record StepSpec(
        UpdateRule rule, double maxGradientNorm, Objective objective, int normGroupSize, boolean augment) {}
