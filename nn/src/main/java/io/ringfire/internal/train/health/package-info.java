/** Finds the origin of a NaN, and checks that replicas hold equal weights. */
@NullMarked
package io.ringfire.internal.train.health;

import org.jspecify.annotations.NullMarked;
