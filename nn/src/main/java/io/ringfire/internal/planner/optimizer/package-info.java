/** Plans what follows the backward pass: summing gradients over ranks, checking them, and updating weights. */
package io.ringfire.internal.planner.optimizer;
