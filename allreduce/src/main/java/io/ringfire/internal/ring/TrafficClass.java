package io.ringfire.internal.ring;

/**
 * A rank has one connection to each peer for each traffic class, so that a short message never queues behind megabytes
 * of data.
 */
enum TrafficClass {
    URGENT,
    BULK
}
