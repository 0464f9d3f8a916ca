/** The CPU backend: oneDNN for convolutions, and loops over cache-sized tiles for the rest, on one pool of threads. */
package io.ringfire.internal.cpu;
