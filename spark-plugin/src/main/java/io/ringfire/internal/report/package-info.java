/** Chooses the built-in observers of a fit. Its subpackages draw fits and send them to trackers. */
@NullMarked
package io.ringfire.internal.report;

import org.jspecify.annotations.NullMarked;
