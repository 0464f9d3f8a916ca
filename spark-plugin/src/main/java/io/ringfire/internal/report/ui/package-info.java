/** The Ringfire tab of Spark's UI. */
package io.ringfire.internal.report.ui;
