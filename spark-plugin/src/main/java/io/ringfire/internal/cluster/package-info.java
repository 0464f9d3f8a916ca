/**
 * Runs ranks as one Spark job: chooses their devices, launches them, collects their heartbeats, and names the rank at
 * fault after a failure or a stall. It does not know what the ranks compute.
 */
package io.ringfire.internal.cluster;
