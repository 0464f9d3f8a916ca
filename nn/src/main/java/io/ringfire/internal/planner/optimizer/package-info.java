/** Plans what follows the backward pass: summing gradients over ranks, checking them, and updating weights. */
@NullMarked
package io.ringfire.internal.planner.optimizer;

import org.jspecify.annotations.NullMarked;
