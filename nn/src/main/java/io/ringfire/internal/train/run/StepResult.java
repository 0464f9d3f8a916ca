package io.ringfire.internal.train.run;

/**
 * One finished step.
 *
 * @param step counted from 1, over all epochs
 * @param rows the real rows in the global batch
 * @param loss their mean loss
 */
public record StepResult(long step, int rows, double loss, Timing timing) {}
