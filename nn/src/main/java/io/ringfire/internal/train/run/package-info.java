/** A run's settings and results, its interfaces to the other ranks and the driver, and the execution of one plan. */
package io.ringfire.internal.train.run;
