/** Ringfire's settings, and the only classes that touch Scala's types or differ between Spark versions. */
package io.ringfire.internal.compat;
