/** Chooses, reads and augments the rows of each batch. */
@NullMarked
package io.ringfire.internal.train.data;

import org.jspecify.annotations.NullMarked;
