/** The way of the data: any source becomes packed rows, and those a Ringfire folder, which is all that workers read. */
package io.ringfire.internal.data;
