/** One rule for each op and loss, which emits the steps of its forward pass and of its gradient. */
@NullMarked
package io.ringfire.internal.planner.rules;

import org.jspecify.annotations.NullMarked;
