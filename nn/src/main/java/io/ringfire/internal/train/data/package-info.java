/** Chooses, reads and augments the rows of each batch. */
package io.ringfire.internal.train.data;
