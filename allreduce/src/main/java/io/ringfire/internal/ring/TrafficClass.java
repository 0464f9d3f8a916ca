package io.ringfire.internal.ring;

/** A rank has one connection to each peer for each lane, so a short message never queues behind megabytes. */
enum TrafficClass {
    URGENT,
    BULK
}
