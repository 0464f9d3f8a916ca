/** Copies a fit's params, figures and model to TensorBoard and MLflow. Their failures cost a warning, never the fit. */
package io.ringfire.internal.report.tracking;
