/** Models and checkpoints on any Hadoop file system. */
package io.ringfire.internal.model;
