/** One rule for each op and loss, which emits the steps of its forward pass and of its gradient. */
package io.ringfire.internal.planner.rules;
