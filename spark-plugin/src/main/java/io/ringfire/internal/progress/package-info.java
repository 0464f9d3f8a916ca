/** Watches a fit on the driver: keeps its history, and tells listeners and built-in observers without waiting for them. */
package io.ringfire.internal.progress;
