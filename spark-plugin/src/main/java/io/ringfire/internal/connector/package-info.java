/** The entry point of the data source "ringfire". It lies above the public API, since writing uses {@code Ringfire.prepare}. */
package io.ringfire.internal.connector;
