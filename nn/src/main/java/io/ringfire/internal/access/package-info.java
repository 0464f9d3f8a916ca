/** Reads what the public classes of {@code io.ringfire.nn} keep private. */
package io.ringfire.internal.access;
