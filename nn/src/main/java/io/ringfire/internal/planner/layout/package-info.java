/** A plan's settings, and where its weights, rows, inputs and results lie in device memory. */
@NullMarked
package io.ringfire.internal.planner.layout;

import org.jspecify.annotations.NullMarked;
