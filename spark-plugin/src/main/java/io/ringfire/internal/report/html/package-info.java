/** Draws fits, networks and predictions as self-contained HTML with inline SVG, for notebooks, reports and Spark's UI. */
package io.ringfire.internal.report.html;
