/** Chooses the built-in observers of a fit. Its subpackages draw fits and send them to trackers. */
package io.ringfire.internal.report;
