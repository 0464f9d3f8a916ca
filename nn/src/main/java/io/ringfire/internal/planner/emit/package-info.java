/** Collects steps into a plan: fusion, recomputation, pipeline messages and probes for NaN. */
package io.ringfire.internal.planner.emit;
