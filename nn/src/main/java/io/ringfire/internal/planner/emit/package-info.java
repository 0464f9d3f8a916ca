/** Collects steps into a plan: fusion, recomputation, pipeline messages and probes for NaN. */
@NullMarked
package io.ringfire.internal.planner.emit;

import org.jspecify.annotations.NullMarked;
