package io.ringfire.internal.report.tracking;

/** One point of a curve. {@code position} is a step or an epoch, and {@code millis} when the driver knew of it. */
record Scalar(String name, long position, double value, long millis) {}
