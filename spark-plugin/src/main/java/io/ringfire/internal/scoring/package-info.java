/** Scoring in ordinary Spark tasks. Each task picks its own device, and an executor loads a model once. */
package io.ringfire.internal.scoring;
