/** Finds the origin of a NaN, and checks that replicas hold equal weights. */
package io.ringfire.internal.train.health;
