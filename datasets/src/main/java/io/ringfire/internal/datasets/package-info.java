/**
 * Rows on disk: Ringfire folders, which workers read, and the image sets that are turned into them.
 *
 * <p>Bad input is a {@link io.ringfire.internal.datasets.DataException}, which would recur. A fault of the file system or
 * the network is an {@link java.io.UncheckedIOException}, which may not.
 */
package io.ringfire.internal.datasets;
