/** A plan's settings, and where its weights, rows, inputs and results lie in device memory. */
package io.ringfire.internal.planner.layout;
