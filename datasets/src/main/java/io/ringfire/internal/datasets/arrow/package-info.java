/**
 * Arrow files and streams as other programs write them.
 *
 * <pre>{@code
 * ArrowTable table = ArrowTable.open(conf, ArrowFiles.list(conf, path).select("train"), Set.of());
 * for (ArrowPart part : table.parts(128 << 20)) {            // each may go to another task
 *     try (ArrowRows rows = part.open(conf, List.of("img", "label"))) {
 *         rows.forEachRemaining(row -> ...);
 *     }
 * }
 * }</pre>
 *
 * <p>Arrow's own classes parse the metadata only. Its vectors trust a file's offsets and read through {@code Unsafe},
 * so values are decoded here, from arrays on the heap, within {@link io.ringfire.internal.datasets.arrow.ArrowLimits}.
 */
package io.ringfire.internal.datasets.arrow;
